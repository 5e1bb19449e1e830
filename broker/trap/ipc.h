/*
 * System V IPC among the run's own processes. Landlock does not restrict it, and IDs can be guessed, so the broker
 * makes each object itself and lets the run use no other. No rule or grant reaches an object outside, so there is
 * nothing to judge.
 */
#pragma once

#include "broker/call/call.h"

typedef struct Ipc Ipc;

Ipc *ipc_new(void);

/* For when the run has ended. Its objects would otherwise hold their memory until the next boot. */
void ipc_remove_all(Ipc *ipc);

typedef Result IpcHandler(Ipc *ipc, Call *call);

IpcHandler handle_shmget, handle_shmat, handle_shmctl;
IpcHandler handle_semget, handle_semop, handle_semctl;
IpcHandler handle_msgget, handle_msgop, handle_msgctl;
