/* Beside its table, a back end may take hints of where its vendor's libraries are. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Adds a folder of Python packages to those searched for the vendor's wheels. The core calls it
 * before any function of the table. */
__attribute__((visibility("default"))) void sparsa_backend_search(const char* folder);

#ifdef __cplusplus
}
#endif
