/* What the report needs to know of a linked file, beside its probe map. */
#ifndef SP_ELF_FOR_REPORT_H
#define SP_ELF_FOR_REPORT_H

#include "elf/linked_file.h"
#include "report/report.h"

/* ELF must outlive the result. */
struct sp_report_binary sp_report_binary_make(const struct sp_elf *elf);
void sp_report_binary_destroy(struct sp_report_binary *binary);

#endif
