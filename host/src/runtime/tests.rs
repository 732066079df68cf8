//! What the runtime does when a queue refuses its calls, as only a GPU's would.

use super::{device::Device, stream::Stream};
use crate::backend::{Event, Launch, Queue, lock};
use crate::{Error, Result};
use std::sync::{Arc, Mutex};

#[derive(Clone, Copy, PartialEq)]
enum Condition {
    Usable,
    Full,
    Captured,
    Destroyed,
}

/// A queue that does no work, and counts the waits that succeed.
#[derive(Clone)]
struct Mock(Arc<Mutex<(Condition, usize)>>);

impl Mock {
    fn stream(device: &Device) -> (Self, Stream) {
        let mock = Self(Arc::new(Mutex::new((Condition::Usable, 0))));
        (mock.clone(), Stream::new(device.clone(), Box::new(mock)))
    }

    fn set(&self, condition: Condition) {
        lock(&self.0).0 = condition;
    }

    fn waits(&self) -> usize {
        lock(&self.0).1
    }

    fn call(&self) -> Result<()> {
        match lock(&self.0).0 {
            Condition::Captured => Err(Error::invalid("captured")),
            Condition::Destroyed => panic!("a call on a destroyed stream"),
            _ => Ok(()),
        }
    }
}

impl Queue for Mock {
    unsafe fn upload(&self, _: *const u8, _: u64, _: usize) -> Result<()> {
        self.call()
    }

    unsafe fn download(&self, _: u64, _: *mut u8, _: usize) -> Result<()> {
        self.call()
    }

    unsafe fn copy(&self, _: u64, _: u64, _: usize) -> Result<()> {
        self.call()
    }

    unsafe fn fill(&self, _: u64, _: usize, _: u8) -> Result<()> {
        self.call()
    }

    unsafe fn launch(&self, _: &Launch) -> Result<()> {
        self.call()
    }

    /// There is never room for an event, except on a queue that is `Usable`.
    fn record(&self) -> Result<Box<dyn Event>> {
        self.call()?;
        if lock(&self.0).0 == Condition::Usable {
            return Ok(Box::new(std::time::Instant::now()));
        }
        Err(Error::Driver {
            action: "create an event",
            code: 2,
            cause: "out of memory".into(),
        })
    }

    fn wait_for(&self, _: &dyn Event) -> Result<()> {
        self.call()
    }

    fn wait(&self) -> Result<()> {
        self.call().map(|()| lock(&self.0).1 += 1)
    }

    fn fault(&self) -> Option<Error> {
        None
    }

    fn clear_fault(&self) {}
}

#[test]
fn a_stream_that_is_dropped_without_a_wait_is_left_alone() -> Result<()> {
    let device = Device::emulator();
    let ((mock, foreign), other) = (Mock::stream(&device), device.stream()?);
    let (busy, mut idle) = (foreign.zeros::<u8>(4)?, device.alloc::<u8>(4)?);
    let lost = foreign.zeros::<u8>(4)?.as_slice().region().address;
    mock.set(Condition::Captured);
    assert!(foreign.clear(&mut idle).is_err());
    drop(foreign);
    mock.set(Condition::Destroyed);

    let new = other.zeros::<u8>(4)?;
    assert_ne!(new.device_address(), lost);
    other.clear(&mut idle)?;
    let error = other.download(&busy).unwrap_err().to_string();
    assert!(error.contains("could not be waited for"), "{error}");
    drop(busy);
    device.release_cached();
    assert_eq!(device.cached_bytes(), 0);
    Ok(())
}

#[test]
fn with_no_room_for_an_event_the_host_waits() -> Result<()> {
    let device = Device::emulator();
    let ((mock, stream), other) = (Mock::stream(&device), device.stream()?);
    mock.set(Condition::Full);
    other.clear(&mut stream.zeros::<u8>(4)?)?;
    assert_eq!(mock.waits(), 1);
    drop(stream.zeros::<u8>(4096)?);
    device.release_cached();
    assert_eq!(mock.waits(), 2);
    Ok(())
}

#[test]
fn an_address_is_waited_for_until_that_succeeds() -> Result<()> {
    let device = Device::emulator();
    let (mock, stream) = Mock::stream(&device);
    drop(stream.zeros::<u8>(4)?);
    let heir = device.alloc::<u8>(4)?;
    for (condition, waits) in [(Condition::Captured, 0), (Condition::Full, 1)] {
        mock.set(condition);
        heir.device_address();
        assert_eq!(mock.waits(), waits);
    }
    Ok(())
}

#[test]
fn a_release_waits_for_the_memory_that_another_thread_is_freeing() -> Result<()> {
    let device = Device::emulator();
    let (mock, stream) = Mock::stream(&device);
    drop(stream.zeros::<u8>(4)?);
    std::thread::scope(|scope| {
        let _stalled = lock(&mock.0);
        scope.spawn(|| device.release_cached());
        while device.cached_bytes() > 0 {
            std::thread::yield_now();
        }
        let second = scope.spawn(|| device.release_cached());
        std::thread::sleep(std::time::Duration::from_millis(50));
        assert!(!second.is_finished());
    });
    Ok(())
}
