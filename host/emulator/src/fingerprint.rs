//! Hashes a thread's own state: its stack, and the registers that survive a call.
//!
//! This is assembly because a stack holds uninitialised bytes, which Rust code may not read.

/// More than the emulator's own frames take in one operation.
const SCRUB_BYTES: usize = 8 << 10;

/// The hash of the registers and of the stack below `top`, on a CPU that this file knows.
///
/// The registers that are named as clobbered are saved to the stack on entry, and hashed there.
///
/// # Safety
///
/// `top` must be the 8-byte aligned address of a caller's local variable on the current stack.
#[inline(never)]
pub(crate) unsafe fn fingerprint(top: usize) -> Option<u64> {
    cfg_select! {
        target_arch = "x86_64" => {
            let hash;
            // SAFETY: it only reads, from the stack pointer up to `top`, which is all in use.
            unsafe {
                std::arch::asm!(
                    "mov rax, rbx",
                    "imul rax, rsi",
                    "xor rax, rbp",
                    "mov rcx, rsp",
                    "2:",
                    "imul rax, rsi",
                    "rol rax, 29",
                    "xor rax, [rcx]",
                    "add rcx, 8",
                    "cmp rcx, rdi",
                    "jb 2b",
                    in("rdi") top,
                    in("rsi") crate::spin::MIXER,
                    out("rax") hash,
                    out("r12") _, out("r13") _, out("r14") _, out("r15") _,
                    clobber_abi("sysv64"),
                    options(readonly),
                );
            }
            Some(hash)
        }
        target_arch = "aarch64" => {
            let hash;
            // SAFETY: it only reads, from the stack pointer up to `top`, which is all in use.
            unsafe {
                std::arch::asm!(
                    "madd x2, x19, x1, x29",
                    "mov x3, sp",
                    "2:",
                    "ldr x4, [x3], #8",
                    "mul x2, x2, x1",
                    "eor x2, x4, x2, ror #35",
                    "cmp x3, x0",
                    "b.lo 2b",
                    in("x0") top,
                    in("x1") crate::spin::MIXER,
                    out("x2") hash,
                    out("x20") _, out("x21") _, out("x22") _, out("x23") _, out("x24") _,
                    out("x25") _, out("x26") _, out("x27") _, out("x28") _,
                    clobber_abi("C"),
                    options(readonly),
                );
            }
            Some(hash)
        }
        _ => {
            let _ = top;
            None
        }
    }
}

/// Calls `run`, and wipes its frames, whose leftovers would show in a later fingerprint.
#[cold]
#[inline(never)]
pub(crate) fn without_trace<R>(run: impl FnOnce() -> R) -> R {
    #[inline(never)]
    fn in_own_frame<R>(run: impl FnOnce() -> R) -> R {
        run()
    }
    #[inline(never)]
    fn scrub() {
        std::hint::black_box(&mut [0u8; SCRUB_BYTES]);
    }
    let result = in_own_frame(run);
    scrub();
    result
}
