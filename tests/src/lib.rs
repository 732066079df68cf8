//! What the suite's files share.

use host::{Buffer, Device, Number, Pod, Stream};

/// The manual's examples are tests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!(concat!("../../", $path))]
            struct $name;
        )*};
    }

    pages! {
        Readme: "README.md",
        Emulator: "docs/emulator.md",
        Functions: "docs/gpu-functions.md",
        Graphs: "docs/graphs.md",
        Grouping: "docs/grouping.md",
        Kernels: "docs/writing-kernels.md",
        Math: "docs/math.md",
        Memory: "docs/memory.md",
        Names: "docs/names.md",
        Operations: "docs/operations.md",
        TensorCores: "docs/tensor-cores.md",
        Products: "docs/products.md",
    }
}

/// What a test returns.
pub type Outcome = host::Result<()>;

/// Makes two tests of each `fn(&Stream) -> Outcome`: `name::emulator`, with the checks on, and
/// `name::gpu`, which is ignored unless asked for.
#[macro_export]
macro_rules! on_both {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn emulator() -> $crate::Outcome {
                super::$name(&host::Device::emulator().stream()?)
            }

            $crate::on_gpu!(@test $name);
        }
    )*};
}

/// Like [`on_both`], for jobs too large to emulate.
#[macro_export]
macro_rules! on_gpu {
    (@test $name:ident) => {
        #[test]
        #[ignore = "needs a GPU"]
        fn gpu() -> $crate::Outcome {
            super::$name(&host::Device::gpu(0)?.stream()?)
        }
    };
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            $crate::on_gpu!(@test $name);
        }
    )*};
}

/// Calls `function::<T>(…)?` for each of the six types.
#[macro_export]
macro_rules! for_each_type {
    ($function:ident $arguments:tt) => {
        $function::<f32> $arguments?;
        $function::<f64> $arguments?;
        $function::<i32> $arguments?;
        $function::<u32> $arguments?;
        $function::<i64> $arguments?;
        $function::<u64> $arguments?;
    };
}

/// Seeded values: floats in [-1, 1), integers over their whole range.
pub fn random<T: Number>(len: usize, seed: u64) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut next = || match T::TYPE.is_float() {
        true => T::from_f64(rng.f64() * 2.0 - 1.0),
        false => T::from_word(rng.u64(..)),
    };
    (0..len).map(|_| next()).collect()
}

/// A stream on a checking emulator for each of `count` schedules.
pub fn schedules(count: u64) -> impl Iterator<Item = Stream> {
    let options = |seed| host::emulator::Options::default().checks(true).seed(seed);
    (0..count).map(move |seed| {
        Device::emulator_with(options(seed))
            .stream()
            .expect("an emulator has streams")
    })
}

/// `data` in a buffer after `offset` other elements, so that `slice(offset..)` is misaligned.
pub fn upload_at<T: Pod>(stream: &Stream, offset: usize, data: &[T]) -> host::Result<Buffer<T>> {
    stream.upload(&[&vec![T::zeroed(); offset], data].concat())
}

/// `len` elements of a pattern that no test expects, to show up what was not written.
pub fn poisoned<T: Pod>(stream: &Stream, len: usize) -> host::Result<Buffer<T>> {
    let mut buffer = stream.device().alloc(len)?;
    stream.fill_bytes(&mut buffer, 0xa5)?;
    Ok(buffer)
}

/// Asserts the same bits in each element, NaN payloads aside, and names the first that differs.
#[track_caller]
pub fn assert_same<T: Number>(actual: &[T], expected: &[T], case: impl std::fmt::Debug) {
    assert_eq!(
        actual.len(),
        expected.len(),
        "lengths for {} {case:?}",
        T::TYPE
    );
    let same =
        |a: &T, b: &T| a.to_word() == b.to_word() || (a.to_f64().is_nan() && b.to_f64().is_nan());
    if let Some(i) = actual.iter().zip(expected).position(|(a, b)| !same(a, b)) {
        panic!(
            "{} {case:?}: element {i} of {} is {:?}, not {:?}",
            T::TYPE,
            actual.len(),
            actual[i],
            expected[i]
        );
    }
}

/// The text of the error that `result` must hold.
#[track_caller]
pub fn error_text<T, E: ToString>(result: Result<T, E>) -> String {
    match result {
        Ok(_) => panic!("the call should have failed"),
        Err(error) => error.to_string(),
    }
}

/// Held by a test that needs most of the GPU's memory.
pub fn whole_gpu() -> std::sync::MutexGuard<'static, ()> {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    TURN.lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// The one element that `operation` writes.
pub fn scalar<T: Pod>(
    stream: &Stream,
    operation: impl FnOnce(&mut Buffer<T>) -> Outcome,
) -> host::Result<T> {
    let mut result = poisoned(stream, 1)?;
    operation(&mut result)?;
    Ok(stream.download(&result)?[0])
}

/// On a GPU, queues work that takes milliseconds, so that what follows is certain to be pending.
pub fn keep_busy(stream: &Stream) -> Outcome {
    if stream.device().is_gpu() {
        let mut total = stream.device().alloc(1)?;
        host::ops::pi(stream, 1 << 33, &mut total)?;
    }
    Ok(())
}

/// 0, 1, and each of `boundaries` with its neighbours.
pub fn around(boundaries: &[usize]) -> Vec<usize> {
    [0, 1]
        .into_iter()
        .chain(boundaries.iter().flat_map(|&n| [n - 1, n, n + 1]))
        .collect()
}
