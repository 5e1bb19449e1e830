subdir('terminal')
subdir('notify')
subdir('gtk')
subdir('cli')
