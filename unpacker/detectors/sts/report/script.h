#ifndef CBM_UNPACKER_DETECTORS_STS_REPORT_SCRIPT_H
#define CBM_UNPACKER_DETECTORS_STS_REPORT_SCRIPT_H

/* The JavaScript that draws the numbers of a report. The caller frees it; NULL if memory is short.
 */
char *report_script(void);

#endif
