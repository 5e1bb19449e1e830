/* AGENT KIND TARGET [--project DIR], as grant and why take it, and what a new run would be told about it. */
#pragma once

#include "broker/launch/preview.h"

#define QUESTION_OPERANDS "AGENT KIND TARGET"
#define QUESTION_HELP                                                                                                  \
    "AGENT/SERVER in place of AGENT means one [server] of its profile alone.\n"                                        \
    "KIND and TARGET:\n"                                                                                               \
    "  read, write, exec  a file or folder; write and exec include read\n"                                             \
    "  net                HOST, HOST:PORT, *.DOMAIN, an address or a CIDR range\n"                                     \
    "  listen             a port, 0 for one that the system picks, or *; localhost:PORT for this computer only\n"      \
    "  socket             a path, or @NAME\n"                                                                          \
    "  device             a node, or gpu, camera, microphone, usb, serial or kvm\n"                                    \
    "  mask               a secret file, or a folder of them, to be read with stand-ins\n"                             \
    "  secret-read        NAME@HOST[:PORT][/PATH], for requests that only read\n"                                      \
    "  secret             the same, for any request\n"                                                                 \
    "  ssh                [USER@]HOST, to log in there with your keys\n"                                               \
    "  sign               git, to sign commits and tags"

typedef struct {
    const char *agent; /* or AGENT/SERVER; borrowed from the operands */
    Kind kind;
    char *target;
    char *project;  /* NULL: none */
    GStrv profiles; /* besides the agent's own; may be NULL */
} Question;

void question_clear(Question *question);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Question, question_clear)

/* Fills in the question, or reports what is wrong. Returns an exit status. `project` may be NULL. */
int question_parse(Question *question, char **operands, const char *project);

/* The server that AGENT/SERVER names; NULL for a plain AGENT. */
bool question_find_server(const Setup *setup, const char *holder, const Server **server, GError **error);

typedef struct {
    Setup *setup;
    Policy *policy; /* the setup's, with the grants on top */
    Preview preview;
} Finding;

void finding_clear(Finding *finding);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Finding, finding_clear)

/* Fills in all but the preview, for which the question needs no kind or target. `finding` starts as all zeros. */
bool question_load(const Question *question, Finding *finding, GError **error);

/* What a new run without launch flags would be told: its agent, or the server that the question names. `finding` starts
 * as all zeros. */
bool question_judge(const Question *question, Finding *finding, GError **error);
