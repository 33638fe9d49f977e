pa_test(support_tests coroutine_test.cpp countdown_test.cpp minifloat_test.cpp support_test.cpp)
