/* The version of the whole suite. */
#ifndef CBM_COMMON_VERSION_H
#define CBM_COMMON_VERSION_H

#define CBM_VERSION "0.1.0"

#endif
