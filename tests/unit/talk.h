/* A lender's conversation with no sockets and no broker, for the unit tests and the fuzz target. */
#pragma once

#include "secrets/lender/conversation.h"

#define TALK_HOST "api.example.com"
#define TALK_STAND_IN "stand-in-0123456"
#define TALK_SECRET "real-SECRET-4242"

typedef struct {
    Side client;
    Side host;
    Conversation *conversation;
    Course course;
    guint loans;
    Purpose purpose; /* of the last loan */
} Talk;

static inline bool talk_reach_host(void *data, GError **error G_GNUC_UNUSED) {
    Talk *talk = data;
    g_string_truncate(talk->host.input, 0);
    return true;
}

static inline bool talk_is_stand_in(const char *text, void *data G_GNUC_UNUSED) {
    return g_str_equal(text, TALK_STAND_IN);
}

static inline bool talk_borrow(void *data, const char *stand_in G_GNUC_UNUSED, const Head *request G_GNUC_UNUSED,
                               const Purpose *purpose, Loan *loan, GError **error G_GNUC_UNUSED) {
    Talk *talk = data;
    purpose_clear(&talk->purpose);
    talk->purpose = (Purpose){purpose->changes, g_strdup(purpose->path), purpose->is_repository};
    talk->loans++;
    *loan = (Loan){g_strdup(""), g_strdup(TALK_SECRET)};
    return true;
}

static inline void talk_report_rejected(void *data G_GNUC_UNUSED, const char *stand_in G_GNUC_UNUSED) {
}

static inline Talk *talk_new(void) {
    static const ConversationCalls calls = {talk_reach_host, talk_is_stand_in, talk_borrow, talk_report_rejected};
    Talk *talk = g_new0(Talk, 1);
    talk->client = side_make();
    talk->host = side_make();
    talk->conversation =
        conversation_new(&(ConversationPlan){TALK_HOST, 443, &talk->client, &talk->host, &calls, talk});
    return talk;
}

static inline void talk_free(Talk *talk) {
    conversation_free(talk->conversation);
    side_clear(&talk->client);
    side_clear(&talk->host);
    purpose_clear(&talk->purpose);
    g_free(talk);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Talk, talk_free)

/* Gives one side its input, `step` bytes at a time. */
static inline void talk_feed(Talk *talk, Side *side, const char *bytes, size_t size, size_t step) {
    for (size_t done = 0; done < size && talk->course == COURSE_GOES_ON; done += step) {
        g_string_append_len(side->input, bytes + done, (gssize)MIN(step, size - done));
        talk->course = conversation_advance(talk->conversation);
    }
}
