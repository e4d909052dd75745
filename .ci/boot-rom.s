# The firmware of emulate-avx512's machine. Bochs has already put the kernel
# and the initramfs in RAM, so all that is left is to enter protected mode and
# jump to the kernel's PVH entry point (Xen's docs/misc/pvh.pandoc).
#
# The caller defines RAM, KERNEL, ENTRY, INITRD and INITRD_SIZE.

	.set ROM, 0xf0000

	.code16
start:	cli
	lgdtl %cs:gdt_pointer - start
	mov $1, %eax
	mov %eax, %cr0
	ljmpl $8, $ROM + protected - start

	.code32
protected:
	mov $16, %eax
	mov %eax, %ds
	mov %eax, %es
	mov %eax, %ss

	# Bochs reads a RAM image into consecutive host blocks, but gives guest
	# addresses their blocks in order of first use. So use them in order.
	mov $KERNEL, %esi
touch:	mov (%esi), %eax
	add $4096, %esi
	cmp $INITRD + INITRD_SIZE + 4096, %esi
	jb touch

	mov $ROM + start_info - start, %ebx
	mov $ENTRY, %eax
	jmp *%eax

	.balign 8
gdt:	.quad 0, 0x00cf9b000000ffff, 0x00cf93000000ffff	# null, flat code, flat data
gdt_pointer:
	.word gdt_pointer - gdt - 1
	.long ROM + gdt - start

	.balign 8
start_info:
	.long 0x336ec578, 1, 0, 1	# magic, version, flags, number of modules
	.quad ROM + modules - start, ROM + command_line - start
	.quad 0				# no ACPI tables
	.quad ROM + memory_map - start
	.long 2, 0			# entries in the memory map
modules:
	.quad INITRD, INITRD_SIZE, 0, 0
memory_map:				# address, size, type (1 is RAM)
	.quad 0, 0x9f000, 1
	.quad 0x100000, RAM - 0x100000, 1

command_line:
	.ascii "console=ttyS0 quiet rdinit=/init "
	# A reboot or a panic ends in a triple fault, which stops Bochs.
	.ascii "reboot=t panic=-1 "
	# Bochs 2.7 misreports the XSAVE area's size with the first three, and the
	# kernel would answer by turning AVX off. With fsrm, Ice Lake does not boot.
	.ascii "clearcpuid=xsaves,xsavec,pku,fsrm "
	# The rest only saves time.
	.ascii "acpi=off pci=off nolapic nosmp mitigations=off cryptomgr.notests "
	.ascii "tsc_early_khz=200000 tsc=reliable lpj=800000 no_timer_check "
	.ascii "init_on_alloc=0 rodata=off audit=0 lsm= nowatchdog "
	.ascii "initcall_blacklist="
	.ascii "init_kprobe_trace,tracer_init_tracefs,ftrace_check_for_weak_functions,"
	.ascii "trace_eval_init,load_system_certificate_list,init_ima,"
	.ascii "bpf_rstat_kfunc_init,bpf_key_sig_kfuncs_init,kfunc_init,"
	.ascii "bpf_prog_test_run_init,bpf_tcp_ca_kfunc_init,cubictcp_register,"
	.asciz "slab_sysfs_init,jent_mod_init"

	.code16
	.org 0xfff0			# where the CPU starts
	jmp start
	.org 0x10000
