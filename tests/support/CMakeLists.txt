pa_test(support_tests minifloat_test.cpp support_test.cpp)
