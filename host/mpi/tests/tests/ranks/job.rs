//! Starting the ranks, and what their tests share.

use host::{Device, Number, Pod, Result, emulator::Options};
use host_mpi::{Cluster, Distributed, mpi};
use std::process::{Command, Output};
use std::{env, fmt::Debug, ops::Range, thread};

/// Set for a process that is a rank.
const IS_RANK: &str = "HOST_MPI_TEST_RANK";
/// The seconds after which `mpiexec` ends a job. No hang can outlast them.
pub const TIME_LIMIT: u64 = 240;

/// Where the ranks work.
#[derive(Clone, Copy)]
pub enum On {
    /// The emulator with its checks, which is slow.
    CheckedEmulator,
    Emulator,
    Gpu,
}

/// Makes two tests of each `fn(Cluster) -> Result<()>`, which run with each number of ranks:
/// `name::emulator`, and `name::gpu`, which is ignored unless asked for.
#[macro_export]
macro_rules! on_ranks {
    ($($name:ident: $ranks:expr, $emulator:ident;)*) => {$(
        mod $name {
            use $crate::job::{On, passes};

            #[test]
            fn emulator() {
                passes(&$ranks, On::$emulator, super::$name);
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn gpu() {
                passes(&$ranks, On::Gpu, super::$name);
            }
        }
    )*};
}

/// Asserts that `test` passes on every rank, for each number of `ranks`.
pub fn passes(ranks: &[usize], on: On, test: fn(Cluster) -> Result<()>) {
    for &ranks in ranks {
        let Some(output) = run(ranks, on, test) else {
            return;
        };
        let said = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        let passed = said[0].matches("1 passed").count();
        assert!(
            output.status.success() && passed == ranks,
            "with {ranks} ranks:\n{}",
            said.concat()
        );
    }
}

/// Runs the current test on so many `ranks`. In a rank, it runs `test` and returns nothing.
pub fn run(ranks: usize, on: On, test: fn(Cluster) -> Result<()>) -> Option<Output> {
    if env::var_os(IS_RANK).is_none() {
        let mut mpiexec = Command::new("mpiexec");
        mpiexec
            .args(["-n", &ranks.to_string()])
            .arg(env::current_exe().unwrap())
            .args([
                thread::current().name().unwrap(),
                "--exact",
                "--include-ignored",
                "--nocapture",
            ])
            .envs([(IS_RANK, "1"), ("MPIEXEC_TIMEOUT", &TIME_LIMIT.to_string())]);
        return Some(mpiexec.output().expect("mpiexec is on the PATH"));
    }
    let universe = mpi::initialize().unwrap();
    let emulator = |checks| Device::emulator_with(Options::default().checks(checks).threads(1));
    let cluster = match on {
        On::CheckedEmulator => Cluster::with_device(&universe.world(), emulator(true)),
        On::Emulator => Cluster::with_device(&universe.world(), emulator(false)),
        On::Gpu => Cluster::new(&universe.world()),
    };
    let cluster = cluster.unwrap();
    assert_eq!(cluster.stream().device().is_gpu(), matches!(on, On::Gpu));
    test(cluster).unwrap();
    None
}

/// Calls `function::<T>(…)?` for each of the types.
#[macro_export]
macro_rules! for_types {
    ([$($ty:ty),*] $function:ident $arguments:tt) => {
        $($function::<$ty> $arguments?;)*
    };
}

/// Seeded values. The floats differ so in size that any other order of sums gives other bits.
pub fn random<T: Number>(len: usize, seed: u64) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut next = || match T::TYPE.is_float() {
        true => T::from_f64((rng.f64() - 0.5) * f64::from(1 << rng.u32(..16))),
        false => T::from_word(rng.u64(..)),
    };
    (0..len).map(|_| next()).collect()
}

/// This rank's part of `len` elements in each of several splits: even, random, with a few elements
/// on the middle ranks, and with all on one rank.
pub fn splits(cluster: &Cluster, len: usize) -> Vec<Range<usize>> {
    let (ranks, mut rng) = (cluster.ranks(), fastrand::Rng::with_seed(len as u64));
    let cuts = |cut: &mut dyn FnMut(usize) -> usize| {
        let mut cuts: Vec<_> = (1..ranks).map(cut).chain([0, len]).collect();
        cuts.sort_unstable();
        cuts[cluster.rank()]..cuts[cluster.rank() + 1]
    };
    let splits = [
        cuts(&mut |rank| rank * len / ranks),
        cuts(&mut |_| rng.usize(..=len)),
        cuts(&mut |rank| len.min(len / 3 + rank / 2 * 3)),
        cuts(&mut |rank| len - len.min(ranks - rank)),
        cuts(&mut |rank| if rank <= ranks / 2 { 0 } else { len }),
    ];
    splits[..if ranks == 1 { 1 } else { splits.len() }].to_vec()
}

/// The array of which this rank has the `part` of `data`.
pub fn spread<'c, T: Pod>(
    cluster: &'c Cluster,
    data: &[T],
    part: &Range<usize>,
) -> Result<Distributed<'c, T>> {
    let array = cluster.upload(&data[part.clone()])?;
    assert_eq!((array.len(), &array.range()), (data.len(), part));
    Ok(array)
}

/// Asserts the same bits in each element, NaN payloads aside.
#[track_caller]
pub fn assert_same<T: Number>(actual: &[T], expected: &[T], case: impl Debug) {
    assert_eq!(
        actual.len(),
        expected.len(),
        "lengths for {} {case:?}",
        T::TYPE
    );
    let is_nan = |value: &T| value.to_f64().is_nan();
    for (index, (a, b)) in actual.iter().zip(expected).enumerate() {
        let is_same = a.to_word() == b.to_word() || is_nan(a) && is_nan(b);
        assert!(
            is_same,
            "{} {case:?}: element {index} is {a:?}, not {b:?}",
            T::TYPE
        );
    }
}
