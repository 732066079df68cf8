//! Messages between hosts, in a protocol that no failure can stall.
//!
//! Every message follows an *agreement*, in which each rank says which call it is in and whether it
//! has failed, and nothing between the two can fail. So a rank that fails has only to say so in one
//! more agreement: that is where all the others are, or are going.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use host::distributed::{failed_on, invalid};
use host::{Error, Result};
use mpi::collective::SystemOperation;
use mpi::datatype::{Partition, PartitionMut};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};
use std::cell::{Cell, RefCell};
use std::hash::{DefaultHasher, Hasher};

const WELL: u64 = 0;
const FAILED: u64 = 1;
const LEAVING: u64 = 2;

pub struct Link {
    communicator: SimpleCommunicator,
    pub rank: usize,
    pub ranks: usize,
    /// The current call in words.
    call: RefCell<String>,
    /// Whether all ranks know that the current call has failed.
    has_failed: Cell<bool>,
    /// The error for every call, once a rank has left.
    closed: RefCell<Option<Error>>,
    pub bytes_sent: Cell<u64>,
}

impl Link {
    /// Has a communicator of its own, so that its messages never meet the user's.
    pub fn new(communicator: &impl Communicator) -> Self {
        Self {
            communicator: communicator.duplicate(),
            rank: communicator.rank() as usize,
            ranks: communicator.size() as usize,
            call: RefCell::default(),
            has_failed: Cell::new(false),
            closed: RefCell::new(None),
            bytes_sent: Cell::new(0),
        }
    }

    /// This rank's number among those on its machine.
    pub fn rank_on_machine(&self) -> usize {
        let machine = self.communicator.split_shared(self.communicator.rank());
        machine.rank() as usize
    }

    /// Runs `work` as the `call`, which ends well on all ranks or on none.
    pub fn together<R>(&self, call: String, work: impl FnOnce() -> Result<R>) -> Result<R> {
        self.call.replace(call);
        self.has_failed.set(false);
        match work() {
            Ok(result) => self.agree([0; 2]).map(|_| result),
            Err(error) if self.has_failed.get() => Err(error),
            Err(error) => Err(self.fail(&error.to_string())),
        }
    }

    /// Tells all ranks that this one has failed, and returns the error that each of them gets.
    pub fn fail(&self, cause: &str) -> Error {
        (self.meet(FAILED, cause, [0; 2])).expect_err("a failure ends an agreement")
    }

    /// An agreement, which also finds the greatest of each of the ranks' `figures`.
    pub fn agree(&self, figures: [usize; 2]) -> Result<[usize; 2]> {
        self.meet(WELL, &self.call.borrow(), figures)
    }

    fn meet(&self, state: u64, words: &str, figures: [usize; 2]) -> Result<[usize; 2]> {
        let outcome = match self.closed.take() {
            Some(error) => Err((error, true)),
            None => self.compare(state, words, figures),
        };
        outcome.map_err(|(error, is_final)| {
            self.has_failed.set(true);
            self.closed.replace(is_final.then(|| error.clone()));
            error
        })
    }

    /// An error comes with whether a rank has left.
    fn compare(
        &self,
        state: u64,
        words: &str,
        [first, second]: [usize; 2],
    ) -> Result<[usize; 2], (Error, bool)> {
        let mut hasher = DefaultHasher::new();
        hasher.write(words.as_bytes());
        let all = self.gathered(&[[state, hasher.finish(), first as u64, second as u64]]);
        let find = |state| all.iter().position(|said| said[0] == state);
        if let Some(rank) = find(LEAVING) {
            let cause = "it has dropped its `Cluster`, so no further call can be made";
            return Err((failed_on(rank, cause.into()), true));
        }
        if let Some(rank) = find(FAILED) {
            return Err((failed_on(rank, self.words_of(rank, words)), false));
        }
        if all.iter().any(|said| said[1] != all[0][1]) {
            let votes = |rank: &usize| all.iter().filter(|said| said[1] == all[*rank][1]).count();
            let usual = (0..self.ranks).rev().max_by_key(votes).unwrap_or(0);
            let odd = (all.iter().position(|said| said[1] != all[usual][1])).unwrap_or(0);
            let [odd_call, usual_call] = [odd, usual].map(|rank| self.words_of(rank, words));
            let cause = format!(
                "it called {odd_call}, but rank {usual} called {usual_call}; all ranks must make the same calls"
            );
            return Err((failed_on(odd, cause), false));
        }
        Ok([2, 3].map(|index| all.iter().map(|said| said[index]).max().unwrap_or(0) as usize))
    }

    fn words_of(&self, rank: usize, own: &str) -> String {
        let mut len = [own.len()];
        self.copy_from(rank, cast_slice_mut(&mut len));
        let mut bytes = own.as_bytes().to_vec();
        bytes.resize(len[0], 0);
        self.copy_from(rank, &mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Every rank's `values`, in the order of the ranks. Each has as many, and at least one.
    pub fn all_gather<T: Pod>(&self, values: &[T]) -> Result<Vec<T>> {
        self.agree_on_len(values).map(|()| self.gathered(values))
    }

    /// Replaces the `bytes` with those of rank `root`.
    pub fn broadcast(&self, root: usize, bytes: &mut [u8]) -> Result<()> {
        self.agree_on_len(bytes)
            .map(|()| self.copy_from(root, bytes))
    }

    /// The sums of the ranks' `counts`, place by place.
    pub fn sums(&self, counts: &[u64]) -> Result<Vec<u64>> {
        self.collective(counts, |sums| {
            (self.communicator).all_reduce_into(counts, sums, SystemOperation::sum())
        })
    }

    /// The same for the ranks before this one.
    pub fn earlier_sums(&self, counts: &[u64]) -> Result<Vec<u64>> {
        let mut sums = self.collective(counts, |sums| {
            (self.communicator).exclusive_scan_into(counts, sums, SystemOperation::sum())
        })?;
        if self.rank == 0 {
            sums.fill(0);
        }
        Ok(sums)
    }

    /// Sends one of the `counts` to each rank, and returns the one from each.
    pub fn transposed(&self, counts: &[u64]) -> Result<Vec<u64>> {
        self.collective(counts, |received| {
            self.communicator.all_to_all_into(counts, received)
        })
    }

    /// Sends each rank its count of the bytes, which lie one after another. It must follow an agreement.
    pub fn all_to_all(
        &self,
        (sent, sends): (&[u8], &[usize]),
        (received, receives): (&mut [u8], &[usize]),
    ) {
        let layout = |counts: &[usize]| -> (Vec<_>, Vec<_>) {
            let place = |start: &mut i32, &count| {
                *start += count as i32;
                Some((count as i32, *start - count as i32))
            };
            counts.iter().scan(0, place).unzip()
        };
        let ((send_counts, sent_at), (receive_counts, received_at)) =
            (layout(sends), layout(receives));
        self.count(sends.iter().sum());
        self.communicator.all_to_all_varcount_into(
            &Partition::new(sent, send_counts, sent_at),
            &mut PartitionMut::new(received, receive_counts, received_at),
        );
    }

    fn collective(&self, counts: &[u64], run: impl FnOnce(&mut [u64])) -> Result<Vec<u64>> {
        self.agree_on_len(counts)?;
        let mut result = vec![0; counts.len()];
        self.count(size_of_val(counts));
        run(&mut result);
        Ok(result)
    }

    /// Calls that read the same may differ in their types, and MPI must not get unequal lengths.
    fn agree_on_len<T>(&self, message: &[T]) -> Result<()> {
        let len = size_of_val(message);
        match self.agree([len, !len])? {
            [most, least] if most == !least => Ok(()),
            _ => Err(invalid("the ranks' arguments differ in type")),
        }
    }

    fn gathered<T: Pod>(&self, values: &[T]) -> Vec<T> {
        let mut all = vec![T::zeroed(); self.ranks * values.len()];
        self.count((self.ranks - 1) * size_of_val(values));
        (self.communicator).all_gather_into(
            cast_slice::<T, u8>(values),
            cast_slice_mut::<T, u8>(&mut all),
        );
        all
    }

    fn copy_from(&self, root: usize, bytes: &mut [u8]) {
        if root == self.rank {
            self.count((self.ranks - 1) * bytes.len());
        }
        if !bytes.is_empty() {
            self.communicator
                .process_at_rank(root as i32)
                .broadcast_into(bytes);
        }
    }

    fn count(&self, bytes: usize) {
        self.bytes_sent.update(|sent| sent + bytes as u64);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if std::thread::panicking() {
            // The others may be in any MPI call, where they would wait for this rank for ever.
            self.communicator.abort(101);
        }
        let _ = self.meet(LEAVING, "", [0; 2]);
    }
}
