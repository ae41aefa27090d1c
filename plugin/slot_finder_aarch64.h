/* The code that slot_tests.cc puts into an object, for AArch64.  It follows slot_finder_x86_64.h,
 * but no relocation here tells where the linker sent a call.  So it reads that from a branch of its
 * own, which never runs, once the program headers show that code may be read.  A linker's veneer
 * jumps through a register, hence the landing pads. */
#ifndef SP_PLUGIN_SLOT_FINDER_AARCH64_H
#define SP_PLUGIN_SLOT_FINDER_AARCH64_H

namespace staleprof
{

const char aarch64_slot_finder[] = R"(
// Takes a record in x0, the function's name in x1 and its body in x2.  At x3 is a branch to that name.
	.pushsection .text.unlikely.__staleprof_find_slot,"ax",%progbits
	.weak __ehdr_start
	.hidden __ehdr_start
	.balign 4
	.type __staleprof_find_slot,%function
__staleprof_find_slot:
	.cfi_startproc
	hint 34                         // bti c
	adrp x4,:got:__ehdr_start
	ldr x4,[x4,:got_lo12:__ehdr_start]
	cbz x4,.Lstaleprof_return       // not relocated yet, or not there
	mov x5,8                        // until more is known, the slot is the record's spare word
	str x5,[x0]

// Goes through the program headers, for the bias in x8, the end of the image in x9 and the dynamic
// section in x10.
	ldr x5,[x4,32]                  // e_phoff
	cmp x5,64
	b.ne .Lstaleprof_return         // elsewhere they may not be mapped
	add x5,x4,64
	ldrh w6,[x4,56]                 // e_phnum
	mov x8,0
	mov x9,0
	mov x10,0
.Lstaleprof_next_header:
	ldp w11,w12,[x5]                // p_type, p_flags
	ldp x13,x14,[x5,8]              // p_offset, p_vaddr
	cmp w11,2                       // PT_DYNAMIC
	csel x10,x14,x10,eq
	cmp w11,1                       // PT_LOAD
	b.ne .Lstaleprof_header_done
	tbz w12,2,.Lstaleprof_return    // PF_R
	ldr x11,[x5,40]                 // p_memsz
	add x9,x14,x11
	cbnz x13,.Lstaleprof_header_done
	sub x8,x4,x14
.Lstaleprof_header_done:
	add x5,x5,56
	subs w6,w6,1
	b.hi .Lstaleprof_next_header

	ldr w5,[x3]
	lsr w6,w5,26
	cmp w6,5                        // b
	b.ne .Lstaleprof_return
	sbfiz x5,x5,2,26
	add x5,x3,x5
	cmp x5,x2
	b.ne .Lstaleprof_elsewhere
	str x2,[x0,8]                   // the linker chose this body
.Lstaleprof_return:
	ret

// glibc has added the bias to the tags, and musl has not.  A large bias tells which.
.Lstaleprof_elsewhere:
	cbz x10,.Lstaleprof_return
	cmp x8,x9
	b.lt .Lstaleprof_return
	add x10,x10,x8
	mov x4,0
	mov x6,0
.Lstaleprof_next_tag:
	ldp x11,x12,[x10],16
	add x13,x12,x8
	cmp x12,x9
	csel x13,x13,x12,lo
	cmp x11,23                      // DT_JMPREL
	csel x3,x13,x3,eq
	cmp x11,2                       // DT_PLTRELSZ
	csel x4,x12,x4,eq
	cmp x11,7                       // DT_RELA
	csel x5,x13,x5,eq
	cmp x11,8                       // DT_RELASZ
	csel x6,x12,x6,eq
	cmp x11,6                       // DT_SYMTAB
	csel x14,x13,x14,eq
	cmp x11,5                       // DT_STRTAB
	csel x15,x13,x15,eq
	cbnz x11,.Lstaleprof_next_tag

// Goes backwards through the PLT's relocations and then the others, with the table in x3.  The
// symbol that is found is in x9, and its slot in x10.
	sub x2,x2,x8
	mov x9,0
.Lstaleprof_next_relocation:
	subs x4,x4,24
	b.lo .Lstaleprof_next_table
	add x7,x3,x4
	ldp w11,w12,[x7,8]              // type, symbol
	sub w11,w11,1025
	cmp w11,2
	b.eq .Lstaleprof_next_table     // RELATIVE: these are many, and come first
	b.hi .Lstaleprof_next_relocation // neither GLOB_DAT nor JUMP_SLOT
	add x12,x12,x12,lsl 1
	add x12,x14,x12,lsl 3
	ldr w13,[x12]                   // st_name
	add x13,x15,x13
	ldr x11,[x12,8]                 // st_value
	cmp x11,x2
	b.eq .Lstaleprof_compare
	adrp x11,.Lstaleprof_prefix     // "__wrap_NAME" counts too, since lld may send the call there
	add x11,x11,:lo12:.Lstaleprof_prefix
.Lstaleprof_next_of_prefix:
	ldrb w16,[x11],1
	cbz w16,.Lstaleprof_compare
	ldrb w17,[x13],1
	cmp w16,w17
	b.eq .Lstaleprof_next_of_prefix
	b .Lstaleprof_next_relocation
.Lstaleprof_compare:
	mov x11,x1
.Lstaleprof_next_letter:
	ldrb w16,[x11],1
	ldrb w17,[x13],1
	cmp w16,w17
	b.ne .Lstaleprof_next_relocation
	cbnz w16,.Lstaleprof_next_letter
	cmp x12,x9
	b.eq .Lstaleprof_next_relocation // it has both kinds of slot, and calls use the first
	cbnz x9,.Lstaleprof_return      // two symbols fit, such as two versions
	mov x9,x12
	ldr x10,[x7]                    // r_offset
	b .Lstaleprof_next_relocation
.Lstaleprof_next_table:
	mov x3,x5
	mov x4,x6
	mov x6,0
	cbnz x4,.Lstaleprof_next_relocation

	cbz x9,.Lstaleprof_return
	add x10,x10,x8
	sub x10,x10,x0
	str x10,[x0]
	ret
	.cfi_endproc
	.size __staleprof_find_slot,.-__staleprof_find_slot
	.section .rodata.str1.1,"aMS",%progbits,1
.Lstaleprof_prefix:
	.string "__wrap_"
	.popsection

// Defines a record, and the function that fills it in once.
	.macro staleprof_watch record, filler, name, body
	.pushsection .bss.\record,"aw",%nobits
	.balign 8
	.type \record,%object
	.size \record,16
\record:
	.zero 16
	.section .rodata.str1.1,"aMS",%progbits,1
.L\record:
	.string "\name"
	.section .text.unlikely.\filler,"ax",%progbits
	.balign 4
	.type \filler,%function
\filler:
	.cfi_startproc
	hint 34
	adrp x0,\record
	add x0,x0,:lo12:\record
	ldr x1,[x0]
	cbz x1,.L\filler
	ret
.L\filler:
	adrp x1,.L\record
	add x1,x1,:lo12:.L\record
	adrp x2,\body
	add x2,x2,:lo12:\body
	adrp x3,\filler\()_branch
	add x3,x3,:lo12:\filler\()_branch
	b __staleprof_find_slot
	.cfi_endproc
	.size \filler,.-\filler
	.type \filler\()_branch,%function
\filler\()_branch:
	.cfi_startproc
	b \name
	.cfi_endproc
	.size \filler\()_branch,4
	.popsection
	.endm
)";

} // namespace staleprof

#endif
