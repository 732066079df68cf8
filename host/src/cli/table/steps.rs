//! What a row does for one element type, and the same with the type erased.

use super::Task;
use crate::cli::values::Values;
use crate::reference::{Cores, Element, Verdict};
use crate::{Buffer, Device, Result, Shape, Slice, SliceMut, Stream};

/// An operation on inputs of `T` with an output of `R`.
pub struct Steps<T, R = T> {
    pub tuned: fn(Call<T, R>) -> Result<()>,
    pub textbook: Option<Textbook<T, R>>,
    /// The call on plain slices, if it can work in chunks. Returns the output's length.
    pub chunked: Option<Chunked<T, R>>,
    pub cpu: Cpu<T, R>,
    /// Gets the textbook kernel's shape, or `None` for the tuned one.
    pub validate: fn(Data<T>, &[R], Option<Shape>) -> Verdict,
}

/// May shorten the output.
type Cpu<T, R> = fn(Cores, Data<T>, &mut &mut [R]);
type Chunked<T, R> = fn(&Device, Data<T>, &mut [R]) -> Result<usize>;
type Textbook<T, R> = fn(Call<T, R>, Shape) -> Result<()>;

/// The arguments on the device. What an operation does not have is empty.
pub struct Call<'a, T, R> {
    pub stream: &'a Stream,
    pub task: &'a Task,
    pub a: SliceMut<'a, T>,
    pub b: Slice<'a, T>,
    pub output: SliceMut<'a, R>,
    pub count: SliceMut<'a, u64>,
}

/// The inputs on the host. What an operation does not have is empty.
pub struct Data<'a, T> {
    pub task: &'a Task,
    pub a: &'a [T],
    pub b: &'a [T],
}

/// The device memory behind a [`Call`].
pub struct Buffers {
    pub inputs: [Buffer<u8>; 2],
    pub output: Buffer<u8>,
    pub count: Buffer<u64>,
}

/// [`Steps`] of any type, so that the code that runs and times them is compiled once.
pub trait AnySteps {
    fn has_chunked(&self) -> bool;
    fn chunked(
        &self,
        device: &Device,
        task: &Task,
        inputs: &[Values],
        output: &mut Values,
    ) -> Result<usize>;
    fn launch(
        &self,
        stream: &Stream,
        task: &Task,
        buffers: &mut Buffers,
        textbook: Option<Shape>,
    ) -> Result<()>;
    fn cpu(&self, cores: Cores, task: &Task, inputs: &[Values], output: &mut Values) -> usize;
    fn validate(
        &self,
        task: &Task,
        inputs: &[Values],
        output: &Values,
        textbook: Option<Shape>,
    ) -> Verdict;
}

impl<T: Element, R: Element> AnySteps for Steps<T, R> {
    fn has_chunked(&self) -> bool {
        self.chunked.is_some()
    }

    fn chunked(
        &self,
        device: &Device,
        task: &Task,
        inputs: &[Values],
        output: &mut Values,
    ) -> Result<usize> {
        let chunked = self.chunked.expect("the plan checked this");
        chunked(device, data(task, inputs), output.as_mut_slice())
    }

    fn launch(
        &self,
        stream: &Stream,
        task: &Task,
        buffers: &mut Buffers,
        textbook: Option<Shape>,
    ) -> Result<()> {
        let [a, b] = &mut buffers.inputs;
        let call = Call {
            stream,
            task,
            a: a.as_slice_mut().cast()?,
            b: b.as_slice().cast()?,
            output: buffers.output.as_slice_mut().cast()?,
            count: buffers.count.as_slice_mut(),
        };
        match textbook {
            Some(shape) => self.textbook.expect("the row lists a textbook kernel")(call, shape),
            None => (self.tuned)(call),
        }
    }

    fn cpu(&self, cores: Cores, task: &Task, inputs: &[Values], output: &mut Values) -> usize {
        let mut output = output.as_mut_slice();
        (self.cpu)(cores, data(task, inputs), &mut output);
        output.len()
    }

    fn validate(
        &self,
        task: &Task,
        inputs: &[Values],
        output: &Values,
        textbook: Option<Shape>,
    ) -> Verdict {
        (self.validate)(data(task, inputs), output.as_slice(), textbook)
    }
}

fn data<'a, T: Element>(task: &'a Task, inputs: &'a [Values]) -> Data<'a, T> {
    let input = |index: usize| inputs.get(index).map_or(&[][..], Values::as_slice);
    Data {
        task,
        a: input(0),
        b: input(1),
    }
}
