//! Each test starts itself again under `mpiexec`, and is then one of the ranks.

mod failures;
mod functions;
mod job;
mod same_bits;
mod traffic;
