/* Settles the drafts that the run has closed, and asks the user about those whose content is new. */
#pragma once

#include "broker/fs/files.h"
#include "broker/judge/asking.h"

DraftReview *draft_review_new(const Listener *listener, const Files *files, const Asker *asker);

/* Follows each new draft. A thread then looks after the drafts until none is left. */
void draft_review_wake(DraftReview *review);

/* Comes before every call, so that the call finds the files that the run has finished writing. */
void draft_review_settle(DraftReview *review);

/* Whether a handler's result may be wrong, since a file that it needed is still a draft. */
bool draft_review_holds_up(DraftReview *review, const Call *call, Result result);

/* Pauses such a call until the user has answered. It then starts over, unless it was interrupted. */
Result draft_review_await(DraftReview *review, const Call *call);

/* Comes after each call that was denied. */
void draft_review_after_denial(DraftReview *review, const Call *call);

/* For when the run has ended. It runs the main loop until no draft is left, and refuses them if `gives_up` says so. */
void draft_review_finish(DraftReview *review, bool (*gives_up)(const void *data), const void *data);
