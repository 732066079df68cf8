//! Summarises a `.npy` file, of which each rank reads only its own part:
//! `mpiexec -n 4 summary data.npy`. What it prints does not depend on the number of ranks.

use host::{Number, ops::Order};
use host_mpi::{Cluster, mpi};
use npyz::{DType, NpyFile};
use std::{error::Error, fs::File, io, process::ExitCode};

type Outcome<T> = Result<T, Box<dyn Error>>;
type Npy = NpyFile<io::BufReader<File>>;

fn main() -> ExitCode {
    let universe = mpi::initialize().expect("MPI starts once");
    let outcome = Cluster::new(&universe.world())
        .map_err(Into::into)
        .and_then(|cluster| run(&cluster));
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    // Every rank has the same error.
    if mpi::traits::Communicator::rank(&universe.world()) == 0 {
        eprintln!("error: {error}");
    }
    ExitCode::FAILURE
}

fn run(cluster: &Cluster) -> Outcome<()> {
    let path = cluster.agree(std::env::args().nth(1).ok_or("name a .npy file"))?;
    let named = |error: Box<dyn Error>| format!("{path}: {error}");
    let file = cluster.agree(open(&path).map_err(named))?;
    let ty = match file.dtype() {
        DType::Plain(ty) => ty.to_string(),
        other => other.descr(),
    };
    match ty.trim_start_matches(['<', '>']) {
        "f4" => summarise::<f32>(
            cluster,
            &cluster.agree(read_part(cluster, file).map_err(named))?,
        ),
        "f8" => summarise::<f64>(
            cluster,
            &cluster.agree(read_part(cluster, file).map_err(named))?,
        ),
        _ => Err(named(format!("it holds {ty}, not float32 or float64").into()).into()),
    }
}

fn open(path: &str) -> Outcome<Npy> {
    let file = NpyFile::new(io::BufReader::new(File::open(path)?))?;
    match file.order() == npyz::Order::C
        || file.shape().iter().filter(|&&side| side > 1).count() < 2
    {
        true => Ok(file),
        false => Err("it is in Fortran order; save np.ascontiguousarray of it".into()),
    }
}

fn read_part<T: npyz::Deserialize>(cluster: &Cluster, file: Npy) -> Outcome<Vec<T>> {
    let (len, ranks) = (u128::from(file.len()), cluster.ranks() as u128);
    let [start, end] = [0, 1].map(|next| ((cluster.rank() as u128 + next) * len / ranks) as u64);
    let mut elements = file.data()?;
    elements.seek_to(start)?;
    let mut part = Vec::new();
    for element in elements.take((end - start) as usize) {
        part.push(element.map_err(|error| format!("it is cut short or unreadable: {error}"))?);
    }
    Ok(part)
}

fn summarise<T: Number>(cluster: &Cluster, part: &[T]) -> Outcome<()> {
    let x = cluster.upload(part)?;
    let (sum, mean, variance) = (
        cluster.sum(&x)?,
        cluster.mean(&x)?,
        cluster.variance(&x, 0)?,
    );
    let (highest, places) = cluster.top_k(&x, x.len().min(3), Order::Descending)?;
    let stream = cluster.stream();
    let (highest, places) = (stream.download(&highest)?, stream.download(&places)?);
    if cluster.rank() == 0 {
        println!(
            "{} elements, with sum {sum}, mean {mean} and variance {variance}",
            x.len()
        );
        println!("the highest are {highest:?}, at {places:?}");
    }
    Ok(())
}
