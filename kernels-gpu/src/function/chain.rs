//! The adapters, as a function's body calls them.

use super::Call;
use crate::iter::{Counting, Filter, FilterMap, Indexed, Map, OneByOne, Pipeline, Zip};

/// A pipeline within a launch. Its closures are `Sync`, as every thread has a copy of their state.
#[must_use = "a pipeline does nothing until a terminal such as `sum` or `for_each` runs it"]
pub struct Chain<'a, P> {
    pub(super) call: Call<'a>,
    pub pipeline: P,
}

impl<'a> Call<'a> {
    /// A source that yields tuples of the items of a tuple of sources.
    #[inline(always)]
    pub fn zip<T>(self, sources: T) -> Chain<'a, Zip<T>> {
        Chain {
            call: self,
            pipeline: Zip(sources),
        }
    }
}

impl<'a, P: Pipeline> Chain<'a, P> {
    #[inline(always)]
    pub fn map<R, F: Fn(P::Item<'_>) -> R + Sync>(self, map: F) -> Chain<'a, Map<P, F>> {
        Chain {
            call: self.call,
            pipeline: self.pipeline.map(map),
        }
    }

    #[inline(always)]
    pub fn filter<F: Fn(&P::Item<'_>) -> bool + Sync>(self, keep: F) -> Chain<'a, Filter<P, F>> {
        Chain {
            call: self.call,
            pipeline: self.pipeline.filter(keep),
        }
    }

    #[inline(always)]
    pub fn filter_map<R, F: Fn(P::Item<'_>) -> Option<R> + Sync>(
        self,
        map: F,
    ) -> Chain<'a, FilterMap<P, F>> {
        Chain {
            call: self.call,
            pipeline: self.pipeline.filter_map(map),
        }
    }

    #[inline(always)]
    pub fn zip<Q: Pipeline>(self, other: Chain<'a, Q>) -> Chain<'a, Zip<(P, Q)>>
    where
        P::Density: Indexed,
        Q::Density: Indexed,
    {
        self.call.zip((self.pipeline, other.pipeline))
    }

    #[inline(always)]
    pub fn enumerate<D: Indexed>(self) -> Chain<'a, Zip<(Counting, P)>>
    where
        P: Pipeline<Density = D>,
    {
        self.call
            .zip((Counting(self.call.pass.start), self.pipeline))
    }

    /// The macro puts this last in a pipeline whose closures walk through a slice by position.
    #[inline(always)]
    pub fn __one_by_one(self) -> Chain<'a, OneByOne<P>> {
        Chain {
            call: self.call,
            pipeline: OneByOne(self.pipeline),
        }
    }
}
