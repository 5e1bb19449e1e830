// pnpm notes its store in node_modules/.modules.yaml, and refuses to go on with another. A run has a store of its own,
// which mirrors the user's. This global pnpmfile lets pnpm take the two for one, and leaves the user's in the note.
'use strict';

const fs = require('fs');
const path = require('path');

const ownStore = process.env.pnpm_config_store_dir;
let usersStore = process.env.ASKFIRST_PNPM_STORE;
const notes = new Set();

function isOwn(store) {
    return typeof store === 'string' && path.dirname(store) === ownStore;
}

// pnpm compares the noted store with its own by path.relative(). Both end in the version of the store's layout.
const relative = path.relative;
path.relative = (noted, current) => {
    const isOtherStore = isOwn(current) && !isOwn(noted) && path.basename(noted) === path.basename(current);
    if (!isOtherStore) {
        return relative(noted, current);
    }

    usersStore = path.dirname(noted);
    return '';
};

function nameUsersStore(note) {
    if (!fs.existsSync(note)) {
        return;
    }

    const text = fs.readFileSync(note, 'utf8');
    const changed = text.replace(ownStore + path.sep, () => usersStore + path.sep);
    if (changed !== text) {
        fs.writeFileSync(note, changed);
    }
}

function addNote(folder, modules = 'node_modules') {
    notes.add(path.resolve(folder, modules, '.modules.yaml'));
}

// pnpm before 10.8 does not call updateConfig().
addNote(process.cwd());

function updateConfig(config) {
    addNote(config.lockfileDir ?? config.workspaceDir ?? config.dir, config.modulesDir);
    return config;
}

if (usersStore) {
    process.on('exit', () => notes.forEach(nameUsersStore));
}

module.exports = { hooks: { updateConfig } };
