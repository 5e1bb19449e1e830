/* What a prompt in the run's own terminal needs of the daemon. All of this happens on the main loop. */
#pragma once

#include "protocol/answer.h"
#include "protocol/request.h"

typedef struct DaemonLink DaemonLink;

/* Gets the run's waiting Requests, oldest first, whenever they change. It may keep a reference to the array. */
typedef void (*RequestsFunc)(GPtrArray *requests, void *data);
void prompts_watch(DaemonLink *link, RequestsFunc func, void *data);

/* Gets each request that has timed out, before the list that no longer has it. */
typedef void (*TimedOutFunc)(const Request *request, void *data);
void prompts_watch_timeouts(DaemonLink *link, TimedOutFunc func, void *data);

/* Gets NULL if the daemon has taken the answer. It may come before or after the list that no longer has the request. */
typedef void (*AnsweredFunc)(const GError *error, void *data);

/* Sends the user's answer and returns at once. `func` is called later, exactly once. */
void prompts_answer(DaemonLink *link, const Answer *answer, AnsweredFunc func, void *data);
