//! Times a sum and a scan on a cluster, beside the plain call on each rank's own part:
//! `mpiexec -n 1 overhead [elements a rank]`.

use host::Result;
use host_mpi::{Cluster, mpi};
use std::time::Instant;

const SAMPLES: usize = 31;

fn main() -> Result<()> {
    let universe = mpi::initialize().expect("MPI starts once");
    let cluster = Cluster::new(&universe.world())?;
    let (stream, device) = (cluster.stream(), cluster.stream().device());
    let usual = if device.is_gpu() { 1 << 28 } else { 1 << 14 };
    let len = std::env::args().nth(1).map_or(Ok(usual), |len| len.parse());
    let len = cluster.agree(len.map_err(|error| format!("the number of elements: {error}")))?;
    let x = cluster.join(stream.iota::<f32>(len)?)?;

    let sum = race([&|| stream.sum(x.local()).map(drop), &|| {
        cluster.sum(&x).map(drop)
    }])?;
    let plain_scan = || {
        stream
            .inclusive_scan(x.local())
            .and_then(|_| stream.synchronize())
    };
    let scan = race([&plain_scan, &|| cluster.inclusive_scan(&x).map(drop)])?;
    if cluster.rank() == 0 {
        println!(
            "{} × {len} elements on {}",
            cluster.ranks(),
            device.info().name
        );
        for (name, [plain, distributed]) in [("sum", sum), ("scan", scan)] {
            let ratio = distributed / plain;
            println!(
                "{name}: {distributed:.4} ms, which is {ratio:.3} times the plain call's {plain:.4} ms"
            );
        }
    }
    Ok(())
}

/// The median milliseconds of two calls that take turns, by the host's clock.
fn race(calls: [&dyn Fn() -> Result<()>; 2]) -> Result<[f64; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..SAMPLES {
        for (call, times) in calls.iter().zip(&mut times) {
            let start = Instant::now();
            call()?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    Ok(times.map(|mut times| *times.select_nth_unstable_by(SAMPLES / 2, f64::total_cmp).1))
}
