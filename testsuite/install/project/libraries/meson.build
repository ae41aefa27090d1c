digits = static_library('digits', 'digits.c')
steps = shared_library('steps', 'steps.c', install: true)
