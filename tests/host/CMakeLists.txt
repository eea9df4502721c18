onepass_add_suite(host SOURCES disk_cache.cpp profile.cpp settings.cpp warm_up.cpp)
