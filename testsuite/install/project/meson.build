project('app', 'c', 'cpp')
subdir('libraries')
executable('app', 'main.c', link_with: [digits, steps], install: true)
executable('idle', 'idle.cc', install: true)
