/* The code that slot_tests.cc puts into an object, for x86-64.
 *
 * It reads only the object's own dynamic tables, and needs no relocation to have been done.  So it
 * may run at any time, in any thread.  Each state of a record that it passes through is a safe one.
 * All ways into it are direct, so it needs no landing pads. */
#ifndef SP_PLUGIN_SLOT_FINDER_X86_64_H
#define SP_PLUGIN_SLOT_FINDER_X86_64_H

namespace staleprof
{

const char x86_64_slot_finder[] = R"(
# Takes a record in rdi, the function's name in rsi and its body in rdx.  In rcx is where the linker
# sent the calls of that name.
	.pushsection .text.unlikely.__staleprof_find_slot,"ax",@progbits
	.weak _DYNAMIC
	.hidden _DYNAMIC
	.type __staleprof_find_slot,@function
__staleprof_find_slot:
	.cfi_startproc
	movq $8,(%rdi)                  # until more is known, the slot is the record's spare word
	cmp %rcx,%rdx
	jne .Lstaleprof_elsewhere
	mov %rdx,8(%rdi)                # the linker chose this body
.Lstaleprof_return:
	ret
.Lstaleprof_elsewhere:
	lea _DYNAMIC(%rip),%r8
	test %r8,%r8
	jz .Lstaleprof_return

# The frame has a word for each dynamic tag up to DT_JMPREL, and two for what is found.
	.set .Lstaleprof_PLTRELSZ,2*8
	.set .Lstaleprof_PLTGOT,3*8
	.set .Lstaleprof_STRTAB,5*8
	.set .Lstaleprof_SYMTAB,6*8
	.set .Lstaleprof_RELA,7*8
	.set .Lstaleprof_RELASZ,8*8
	.set .Lstaleprof_JMPREL,23*8
	.set .Lstaleprof_symbol,24*8
	.set .Lstaleprof_slot,25*8
	sub $26*8,%rsp
	.cfi_adjust_cfa_offset 26*8
	mov $26,%ecx
.Lstaleprof_clear:
	movq $0,-8(%rsp,%rcx,8)
	dec %ecx
	jnz .Lstaleprof_clear
	mov %r8,%rcx
.Lstaleprof_next_tag:
	cmpl $0,4(%rcx)                 # patchelf leaves filler where it has moved the section away
	jne .Lstaleprof_leave
	mov (%rcx),%rax
	mov 8(%rcx),%r9
	add $16,%rcx
	cmp $23,%rax
	ja .Lstaleprof_next_tag
	mov %r9,(%rsp,%rax,8)
	test %rax,%rax
	jnz .Lstaleprof_next_tag

# The GOT starts with the address that _DYNAMIC had in the link, which gives the bias, in r8.  glibc
# has added that to the tags, and musl has not; DT_PLTGOT tells which.
	cmpq $0,.Lstaleprof_PLTGOT(%rsp)
	je .Lstaleprof_leave
	lea _GLOBAL_OFFSET_TABLE_(%rip),%r9
	sub (%r9),%r8
	sub .Lstaleprof_PLTGOT(%rsp),%r9
	jz .Lstaleprof_search
	cmp %r8,%r9
	jne .Lstaleprof_leave
	add %r8,.Lstaleprof_STRTAB(%rsp)
	add %r8,.Lstaleprof_SYMTAB(%rsp)
	add %r8,.Lstaleprof_RELA(%rsp)
	add %r8,.Lstaleprof_JMPREL(%rsp)

# Goes backwards through the PLT's relocations and then the others, with the table in r9.
.Lstaleprof_search:
	sub %r8,%rdx
	mov .Lstaleprof_JMPREL(%rsp),%r9
	mov .Lstaleprof_PLTRELSZ(%rsp),%r10
.Lstaleprof_next_relocation:
	sub $24,%r10
	jb .Lstaleprof_next_table
	mov 8(%r9,%r10),%eax
	cmp $8,%eax                     # RELATIVE: these are many, and come first
	je .Lstaleprof_next_table
	or $1,%eax
	cmp $7,%eax                     # GLOB_DAT or JUMP_SLOT
	jne .Lstaleprof_next_relocation
	mov 12(%r9,%r10),%eax
	imul $24,%rax
	add .Lstaleprof_SYMTAB(%rsp),%rax
	mov (%rax),%r11d                # st_name
	add .Lstaleprof_STRTAB(%rsp),%r11
	cmp 8(%rax),%rdx                # st_value
	je .Lstaleprof_compare
	cmpw $0x5f5f,(%r11)             # "__wrap_NAME" counts too, since lld may send the call there
	jne .Lstaleprof_next_relocation
	cmpl $0x70617277,2(%r11)
	jne .Lstaleprof_next_relocation
	cmpb $0x5f,6(%r11)
	jne .Lstaleprof_next_relocation
	add $7,%r11
.Lstaleprof_compare:
	sub %rsi,%r11
	mov %rsi,%rcx
	mov %rax,(%rsp)                 # the word of DT_NULL is free
.Lstaleprof_next_letter:
	movzbl (%rcx),%eax
	cmp (%rcx,%r11),%al
	jne .Lstaleprof_next_relocation
	inc %rcx
	test %eax,%eax
	jnz .Lstaleprof_next_letter
	mov (%rsp),%rax
	cmp .Lstaleprof_symbol(%rsp),%rax
	je .Lstaleprof_next_relocation  # it has both kinds of slot, and calls use the first
	cmpq $0,.Lstaleprof_symbol(%rsp)
	jne .Lstaleprof_leave           # two symbols fit, such as two versions
	mov %rax,.Lstaleprof_symbol(%rsp)
	mov (%r9,%r10),%rax             # r_offset
	mov %rax,.Lstaleprof_slot(%rsp)
	jmp .Lstaleprof_next_relocation
.Lstaleprof_next_table:
	mov .Lstaleprof_RELA(%rsp),%r9
	mov .Lstaleprof_RELASZ(%rsp),%r10
	movq $0,.Lstaleprof_RELASZ(%rsp)
	test %r10,%r10
	jnz .Lstaleprof_next_relocation

	mov .Lstaleprof_slot(%rsp),%rax
	test %rax,%rax
	jz .Lstaleprof_leave
	add %r8,%rax
	sub %rdi,%rax
	mov %rax,(%rdi)
.Lstaleprof_leave:
	add $26*8,%rsp
	.cfi_adjust_cfa_offset -26*8
	ret
	.cfi_endproc
	.size __staleprof_find_slot,.-__staleprof_find_slot
	.popsection

# Defines a record, and the function that fills it in once.  Each has a section of its own, so that
# the linker can drop it.
	.macro staleprof_watch record, filler, name, body
	.pushsection .bss.\record,"aw",@nobits
	.balign 8
	.type \record,@object
	.size \record,16
\record:
	.zero 16
	.section .rodata.str1.1,"aMS",@progbits,1
.L\record:
	.string "\name"
	.section .text.unlikely.\filler,"ax",@progbits
	.type \filler,@function
\filler:
	.cfi_startproc
	lea \record(%rip),%rdi
	cmpq $0,(%rdi)
	je .L\filler
	ret
.L\filler:
	lea .L\record(%rip),%rsi
	lea \body(%rip),%rdx
	lea \name@PLT(%rip),%rcx
	jmp __staleprof_find_slot
	.cfi_endproc
	.size \filler,.-\filler
	.popsection
	.endm
)";

} // namespace staleprof

#endif
