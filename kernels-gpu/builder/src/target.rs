//! Fits a module's header to the GPUs that its kernel is for.
//!
//! Every instruction newer than `sm_75` is inline PTX, which LLVM passes on unread. So one compilation
//! serves all targets, and only the header of each module differs.
//!
//! A function that is not inlined keeps its branches for every target. So the hardware layer marks each
//! newer instruction with a comment, such as `// needs sm_80`, and older modules leave it out.

/// The name of a target, and the first PTX version with all that the hardware layer uses on it.
pub type Target = (&'static str, (u32, u32));

/// In the order of `kernels_gpu::entry::Target`.
pub const TARGETS: [Target; 4] = [("sm_75", (7, 0)), ("sm_80", (7, 0)), SM_90, SM_90A];
pub const SM_90: Target = ("sm_90", (7, 8));
pub const SM_90A: Target = ("sm_90a", (8, 0));

/// A line of a module's header, raised to `target` if it names an older one or an older version.
pub fn raise(line: &str, (name, version): Target) -> String {
    let number = |text: &str| {
        let (major, minor) = text.split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    };
    match line.split_once(' ') {
        Some((".version", own)) if number(own).is_some_and(|own| own < version) => {
            format!(".version {}.{}", version.0, version.1)
        }
        Some((".target", own)) if rank(own).is_some_and(|own| Some(own) < rank(name)) => {
            format!(".target {name}")
        }
        _ => line.to_owned(),
    }
}

/// Whether the `line` is marked as an instruction that the target lacks.
pub fn lacks((name, _): Target, line: &str) -> bool {
    (line.split_once("// needs ")).is_some_and(|(_, needed)| rank(needed.trim()) > rank(name))
}

fn rank(name: &str) -> Option<usize> {
    TARGETS.iter().position(|target| target.0 == name)
}
