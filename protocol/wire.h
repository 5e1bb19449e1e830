/*
 * What passes between a broker and the daemon. It is not D-Bus, because loading GIO and its handshake would double the
 * time that a run takes to start. A connection is one run, and the run ends with it.
 *
 * A frame is a 32-bit length and a GVariant "(usv)": a serial number, a name, and a tuple. A call with a serial number
 * other than 0 gets a frame with the same number, named "" or, with a message, "Error". A broker of one release may
 * meet the daemon of another, so names and dictionary keys are only ever added.
 *
 *   Register (a{sv}) → (aay)
 *     A RunInfo. Returns the daemon's directories, the state directory first. While another program has locked the
 *     database it fails, unless its serial number is 0, as is that of a live run which comes back to a new daemon.
 *   SetFloor (aay)
 *     The trees that the kernel lets the run read with nobody asked.
 *   FetchGrants () → (ua(ssayxxxx))
 *     A generation, and the run's grants in it. They come packed if the run has said that it takes them so;
 *     grant_rows.h has both forms.
 *   Ask (tua{sv}) → (s)
 *     A token, the generation that the call was judged in, and a Request. Returns an AskResult.
 *   Withdraw (t)
 *   Ping () → ()
 *     Calls are taken in order, so an Ask that was sent before this, and has no reply yet, waits for the user.
 *   FetchNote (ssay) → (ay)
 *     The user's note with a deny, or nothing. It takes the grant's ID; or, for a deny that left no grant, an
 *     empty ID and the request's kind and target.
 *   Answer (sssa{sv}) → ()
 *     As in the D-Bus interface.
 *   Record (aa{sv}) → ()
 *     Reports, for the log. Each one's grant counts as used now.
 *   RecordLimit (a{sv}) → ()
 *     What a limit has done to the run, for the log.
 *   ClaimScratch (s), OwnsScratch (s) → (b)
 *     A name in /tmp or the like that the agent made in this project, by its identity.
 *
 * The daemon sends Stop (). A run that asks in its terminal also gets Requests (aa{sv}) with those that wait, and
 * TimedOut (a{sv}) with each that times out. Any other run gets only their number, in Waiting (u).
 */
#pragma once

#include "base/base.h"

#define WIRE_ERROR "Error"

typedef struct {
    guint32 serial;
    char *name;
    GVariant *tuple;
} Frame;

void frame_clear(Frame *frame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Frame, frame_clear)

/* `tuple` is consumed if it is floating, and may be NULL for an empty one. */
GBytes *wire_encode(guint32 serial, const char *name, GVariant *tuple);

/* Appends one read to `buffer`. False at the end of the stream. */
bool wire_receive(int fd, GByteArray *buffer);

/* Takes the first frame out of `buffer`, if it is whole. A trusted one is quicker to read, but junk would crash. */
bool wire_take(GByteArray *buffer, bool is_trusted, Frame *frame);
