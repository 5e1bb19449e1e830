/* Puts a run's requests before the user: in its terminal, or as notifications and dialogs. */
#pragma once

#include "daemon/peers/clients.h"
#include "daemon/requests/pending.h"

/* Whether the run's requests are worth waiting for even where no popup can be shown. */
bool prompts_wait_without_popup(const RunInfo *run, const Clients *clients);

/* Whether anybody could answer the run. */
bool prompts_are_possible(const RunInfo *run, const Clients *clients);

/* Shows what is not shown yet of an array of Pending. `on_popup_done` gets the Pending as its data. */
void prompts_show(const RunInfo *run, Peer *broker, const GPtrArray *pendings, PopupFunc on_popup_done);

/* Has a line left in the run's terminal, if it asks there. A desktop gets a notice: see reminders.h. */
void prompts_tell_of_timeout(const RunInfo *run, Peer *broker, const Request *request);

/* The answer that a popup's result stands for. False if the user gave none. Its strings belong to `request`. */
bool prompts_read_answer(PopupResult result, const Request *request, Answer *answer);
