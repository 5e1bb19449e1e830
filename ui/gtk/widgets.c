#include "ui/gtk/widgets.h"

#include "base/disk.h"

enum { MAX_UNBROKEN = 26 }; /* bytes; a longer word must be able to wrap */

static const char style[] =
    ".emblem { padding: 16px; border-radius: 50%; color: @accent_color; background: alpha(@accent_bg_color, .15); }"
    ".emblem.warning { color: @warning_color; background: alpha(@warning_bg_color, .2); }"
    ".notice { padding: 12px; border-radius: 12px; background: alpha(@warning_bg_color, .2); }"
    ".notice image { color: @warning_color; }"
    ".padded { padding: 10px 12px; }"
    ".request { margin: 24px; }"
    ".scopes button { padding-left: 6px; padding-right: 6px; }"
    ".scopes button:checked { color: @accent_color; background: alpha(@accent_bg_color, .2); }"
    ".sheet { margin: 24px 12px; }"
    ".bar { margin: 8px 12px; }"
    ".long-list { background: none; padding: 0 12px; }"
    ".long-list > row { border-radius: 8px; margin: 1px 0; }"
    ".long-list > row:selected { color: inherit; background: alpha(@accent_bg_color, .2); }"
    ".without-check { margin-left: 40px; }"
    ".list-heading { margin: 16px 12px 4px; }"
    ".count { min-width: 10px; padding: 1px 6px; border-radius: 12px; font-size: smaller; font-weight: bold;"
    "         background: alpha(currentColor, .12); }"
    ".count.urgent { color: @accent_fg_color; background: @accent_bg_color; }";

void widgets_load_style(void) {
    g_autoptr(GtkCssProvider) provider = gtk_css_provider_new();
    gtk_css_provider_load_from_data(provider, style, -1);
    gtk_style_context_add_provider_for_display(gdk_display_get_default(), GTK_STYLE_PROVIDER(provider),
                                               GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

GtkWidget *widget_styled(GtkWidget *widget, const char *classes) {
    g_auto(GStrv) names = g_strsplit(classes, " ", -1);
    for (char **name = names; *name; name++)
        gtk_widget_add_css_class(widget, *name);
    return widget;
}

static void forbid_breaks(PangoAttrList *attributes, const char *text, const char *word, size_t length) {
    const char *end = word + length;
    if (length > MAX_UNBROKEN)
        end = g_utf8_prev_char(word + MAX_UNBROKEN);

    PangoAttribute *unbroken = pango_attr_allow_breaks_new(FALSE);
    unbroken->start_index = word - text;
    unbroken->end_index = end - text;
    pango_attr_list_insert(attributes, unbroken);
}

/* A line that ends in "~/" would seem to name all of home. */
static void keep_words_together(PangoAttrList *attributes, const char *text) {
    const char *word = text;
    while (*word) {
        size_t length = strcspn(word, " ");
        forbid_breaks(attributes, text, word, length);

        word += length;
        word += strspn(word, " ");
    }
}

static GtkWidget *label_new(const char *text, const char *classes) {
    /* A hyphen at a line's end would read as part of a path. */
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(FALSE));
    keep_words_together(attributes, text);

    GtkWidget *label = gtk_label_new(text);
    gtk_label_set_attributes(GTK_LABEL(label), attributes);
    gtk_label_set_xalign(GTK_LABEL(label), 0);

    /* The label takes the width that it is given, and asks for no more. */
    gtk_widget_set_hexpand(label, TRUE);
    gtk_label_set_max_width_chars(GTK_LABEL(label), 1);
    return widget_styled(label, classes);
}

GtkWidget *label_wrapped(const char *text, const char *classes) {
    GtkWidget *label = label_new(text, classes);
    g_object_set(label, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL);
    return label;
}

GtkWidget *label_line(const char *text, const char *classes) {
    GtkWidget *label = label_new(text, classes);
    gtk_label_set_ellipsize(GTK_LABEL(label), PANGO_ELLIPSIZE_MIDDLE);
    return label;
}

GtkWidget *notice_new(const char *text) {
    GtkWidget *notice = widget_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12), "notice");
    gtk_box_append(GTK_BOX(notice), gtk_image_new_from_icon_name("dialog-warning-symbolic"));
    gtk_box_append(GTK_BOX(notice), label_wrapped("", ""));
    notice_set(notice, text);
    return notice;
}

void notice_set(GtkWidget *notice, const char *text) {
    GtkLabel *label = GTK_LABEL(gtk_widget_get_last_child(notice));
    gtk_label_set_text(label, text ? text : "");
    gtk_widget_set_visible(notice, text != NULL);
}

GtkWidget *boxed_list_new(void) {
    GtkWidget *list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
    return widget_styled(list, "boxed-list");
}

GtkWidget *scroller_new(GtkWidget *child) {
    return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER, "child", child, NULL);
}

GtkWidget *switcher_new(GtkWidget *const *children) {
    GtkWidget *switcher = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "hexpand", TRUE, NULL);
    for (GtkWidget *const *child = children; *child; child++) {
        gtk_widget_set_vexpand(*child, TRUE);
        gtk_box_append(GTK_BOX(switcher), *child);
    }

    switcher_show(children[0]);
    return switcher;
}

void switcher_show(GtkWidget *shown) {
    GtkWidget *first = gtk_widget_get_first_child(gtk_widget_get_parent(shown));
    for (GtkWidget *child = first; child; child = gtk_widget_get_next_sibling(child))
        gtk_widget_set_visible(child, child == shown);
}

GtkWidget *bar_new(void) {
    return widget_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8), "bar");
}

static GtkWidget *widget_named(GtkWidget *widget, const char *name) {
    gtk_accessible_update_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
    return widget;
}

GtkWidget *icon_button_new(const char *icon, const char *name) {
    return widget_named(g_object_new(GTK_TYPE_BUTTON, "icon-name", icon, "tooltip-text", name, NULL), name);
}

GtkWidget *search_entry_new(const char *name) {
    return widget_named(g_object_new(GTK_TYPE_SEARCH_ENTRY, "placeholder-text", name, "hexpand", TRUE, NULL), name);
}

GtkDropDown *drop_down_new(const char *name, const char *const *choices) {
    return GTK_DROP_DOWN(widget_named(gtk_drop_down_new_from_strings(choices), name));
}

void widget_add_key(GtkWidget *widget, const char *key, GtkShortcutAction *action) {
    GtkShortcut *shortcut = gtk_shortcut_new(gtk_shortcut_trigger_parse_string(key), action);
    GtkEventController *keys = gtk_shortcut_controller_new();
    gtk_shortcut_controller_add_shortcut(GTK_SHORTCUT_CONTROLLER(keys), shortcut);
    gtk_widget_add_controller(widget, keys);
}

static const char *icon_for_device(const char *target) {
    static const struct {
        const char *target;
        const char *icon;
    } devices[] = {
        {"gpu", "video-display-symbolic"},
        {"camera", "camera-web-symbolic"},
        {"microphone", "audio-input-microphone-symbolic"},
        {"usb", "media-removable-symbolic"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(devices); i++)
        if (g_str_equal(target, devices[i].target))
            return devices[i].icon;
    return "drive-harddisk-symbolic";
}

const char *icon_for(Kind kind, const char *target) {
    switch (kind) {
    case KIND_READ:
        return path_is_directory(target) ? "folder-symbolic" : "text-x-generic-symbolic";
    case KIND_WRITE:
        return "document-edit-symbolic";
    case KIND_EXEC:
        return "system-run-symbolic";
    case KIND_NET:
        return "network-server-symbolic";
    case KIND_LISTEN:
        return "network-receive-symbolic";
    case KIND_SOCKET:
        return "network-wired-symbolic";
    case KIND_DEVICE:
        return icon_for_device(target);
    case KIND_MASK:
        return "view-conceal-symbolic";
    case KIND_SECRET_READ:
    case KIND_SECRET:
        return "dialog-password-symbolic";
    case KIND_SSH:
        return "utilities-terminal-symbolic";
    case KIND_SIGN:
        return "application-certificate-symbolic";
    case KIND_URL:
        return "web-browser-symbolic";
    }
    g_assert_not_reached();
}
