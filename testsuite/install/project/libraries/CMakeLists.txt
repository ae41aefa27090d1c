add_library(digits STATIC digits.c)
add_library(steps SHARED steps.c)
install(TARGETS digits steps EXPORT libraries)
install(EXPORT libraries DESTINATION share/app)
