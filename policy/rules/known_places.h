/* Folders and names that have a meaning of their own on a Linux desktop. The lists are data, in profiles/places.ini. */
#pragma once

#include "base/base.h"

typedef enum {
    PLACE_CONTAINER,       /* a folder in home that holds many programs' folders, such as ~/.config */
    PLACE_SHARED,          /* a folder of unrelated things, such as /var/lib */
    PLACE_RESERVED_NAME,   /* a name in /tmp and the like under which the user's programs trust what they find */
    PLACE_RESERVED_SOCKET, /* an abstract socket that they would take for their display or bus */
    PLACE_DISPENSABLE,     /* a folder that programs fill unasked wherever they can, and do without */
    PLACE_FILE_TOOL,       /* a program that looks at no file in the project but those in its arguments */
    PLACE_LISTS,
} PlaceList;

typedef struct KnownPlaces KnownPlaces;

KnownPlaces *known_places_new(void);
void known_places_free(KnownPlaces *places);

/* Takes one line of a [places] section. */
bool known_places_add(KnownPlaces *places, const char *key, const char *pattern, GError **error);

/* Whether a pattern of that list matches `text`. A container is given relative to home. */
bool known_places_match(const KnownPlaces *places, PlaceList list, const char *text);
