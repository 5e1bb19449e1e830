/* AGENT KIND TARGET [--project DIR], as grant and why take it, and what a new run would be told about it. */
#pragma once

#include "policy/rules/policy.h"

#define QUESTION_OPERANDS "AGENT KIND TARGET"
#define QUESTION_HELP                                                                                                  \
    "KIND and TARGET:\n"                                                                                               \
    "  read, write, exec  a file or folder; write and exec include read\n"                                             \
    "  net                HOST, HOST:PORT, *.DOMAIN, an address or a CIDR range\n"                                     \
    "  listen             a port, 0 for one that the system picks, or *\n"                                             \
    "  socket             a path, or @NAME\n"                                                                          \
    "  device             a node, or gpu, camera, microphone, usb, serial or kvm"

typedef struct {
    const char *agent; /* borrowed from the operands */
    Kind kind;
    char *target;
    char *project;  /* NULL: none */
    GStrv profiles; /* besides the agent's own; may be NULL */
} Question;

void question_clear(Question *question);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Question, question_clear)

/* Fills in the question, or reports what is wrong. Returns an exit status. `project` may be NULL. */
int question_parse(Question *question, char **operands, const char *project);

/* Decides as a new run without launch flags would. The decision's rule belongs to the policy that is returned. */
Policy *question_decide(const Question *question, Decision *decision, GError **error);
