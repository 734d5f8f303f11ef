//! The C interface: counted references to functions that take and give messages.
//!
//! A message is borrowed for the length of a call. Its receiver copies the bytes that it keeps, moves the arrays out as
//! Arrow's C data interface describes, and retains the functions. So neither side frees what the other allocated.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, from_ffi_and_data_type};

use super::INTERFACE_VERSION;
use super::wire::Wire;
use crate::{Column, DataType, Error, Result, guard};

#[repr(C)]
struct RawMessage {
    bytes: *const u8,
    byte_count: usize,
    /// One large argument that is not worth copying into `bytes`.
    payload: *const u8,
    payload_size: usize,
    arrays: *mut FFI_ArrowArray,
    array_count: usize,
    funcs: *const RawFunc,
    func_count: usize,
}

/// Receives the answer to a call, once, before the call returns.
type Reply = unsafe extern "C" fn(context: *mut c_void, answer: *mut RawMessage);

/// One counted reference to a function of either side. It may be called from any number of threads.
#[repr(C)]
pub struct RawFunc {
    state: *const c_void,
    call: unsafe extern "C" fn(state: *const c_void, arguments: *mut RawMessage, context: *mut c_void, reply: Reply),
    retain: unsafe extern "C" fn(state: *const c_void),
    release: unsafe extern "C" fn(state: *const c_void),
}

// SAFETY: the interface lets any thread call, retain and release a function. `Func::new` requires that of its
// closure, and the callers of `Func::borrowing` see to it.
unsafe impl Send for RawFunc {}
// SAFETY: as for `Send`.
unsafe impl Sync for RawFunc {}

impl Clone for RawFunc {
    fn clone(&self) -> Self {
        // SAFETY: `self` holds a reference, so `state` is alive.
        unsafe { (self.retain)(self.state) };
        Self { ..*self }
    }
}

impl Drop for RawFunc {
    fn drop(&mut self) {
        // SAFETY: this gives up the one reference that `self` holds.
        unsafe { (self.release)(self.state) }
    }
}

/// A message that is being put together.
#[derive(Default)]
pub struct Outgoing {
    pub bytes: Vec<u8>,
    arrays: Vec<FFI_ArrowArray>,
    funcs: Vec<RawFunc>,
}

impl Outgoing {
    fn of(value: &impl Wire) -> Self {
        let mut message = Self::default();
        value.put(&mut message);
        message
    }

    fn as_raw(&mut self, payload: &[u8]) -> RawMessage {
        RawMessage {
            bytes: self.bytes.as_ptr(),
            byte_count: self.bytes.len(),
            payload: payload.as_ptr(),
            payload_size: payload.len(),
            arrays: self.arrays.as_mut_ptr(),
            array_count: self.arrays.len(),
            funcs: self.funcs.as_ptr(),
            func_count: self.funcs.len(),
        }
    }
}

/// What is left to read of a message.
pub struct Incoming<'a> {
    pub bytes: &'a [u8],
    payload: &'a [u8],
    arrays: &'a mut [FFI_ArrowArray],
    funcs: &'a [RawFunc],
}

impl Incoming<'_> {
    /// # Safety
    /// `raw` must come from [`Outgoing::as_raw`], and the result must not outlive the call that passed it.
    unsafe fn from_raw(raw: *mut RawMessage) -> Self {
        use std::slice::{from_raw_parts, from_raw_parts_mut};
        // SAFETY: each pointer and count is that of a live slice, which its sender leaves alone during the call.
        unsafe {
            let raw = &*raw;
            Self {
                bytes: from_raw_parts(raw.bytes, raw.byte_count),
                payload: from_raw_parts(raw.payload, raw.payload_size),
                arrays: from_raw_parts_mut(raw.arrays, raw.array_count),
                funcs: from_raw_parts(raw.funcs, raw.func_count),
            }
        }
    }
}

pub fn garbled() -> Error {
    Error::invalid("a message between hivelet and a plugin is not as the interface says")
}

impl Wire for Column {
    fn put(&self, message: &mut Outgoing) {
        self.data_type().put(message);
        message.arrays.push(FFI_ArrowArray::new(&self.array().to_data()));
    }

    fn take(message: &mut Incoming<'_>) -> Result<Self> {
        let data_type = DataType::take(message)?;
        let array =
            std::mem::replace(message.arrays.split_off_first_mut().ok_or_else(garbled)?, FFI_ArrowArray::empty());
        // SAFETY: `put` exported the array from a column of this type, so it is valid and has this layout.
        let data = unsafe { from_ffi_and_data_type(array, data_type.physical()) }?;
        Ok(Self::new(data_type, arrow_array::make_array(data)))
    }
}

/// A function from `A` and a payload to `R`, which may live on the other side. Cheap to clone.
pub struct Func<A, R>(RawFunc, PhantomData<fn(A) -> R>);

impl<A: Wire, R: Wire> Func<A, R> {
    pub fn new(function: impl Fn(A, &[u8]) -> Result<R> + Send + Sync + 'static) -> Self {
        // SAFETY: the closure borrows nothing, and any thread may use it.
        unsafe { Self::borrowing(function) }
    }

    /// # Safety
    /// All references to the result must be dropped while what `function` borrows is alive, and be used only on threads
    /// where `function` may be.
    pub unsafe fn borrowing<F: Fn(A, &[u8]) -> Result<R>>(function: F) -> Self {
        unsafe extern "C" fn call<A: Wire, R: Wire, F: Fn(A, &[u8]) -> Result<R>>(
            state: *const c_void,
            arguments: *mut RawMessage,
            context: *mut c_void,
            reply: Reply,
        ) {
            // SAFETY: the caller holds a reference to the `Arc<F>` made below, and passes a message for this call.
            let (function, mut arguments) = unsafe { (&*state.cast::<F>(), Incoming::from_raw(arguments)) };
            let answer = guard::in_plugin(|| Ok(Outgoing::of(&function(A::take(&mut arguments)?, arguments.payload))));
            let mut answer = answer.unwrap_or_else(|error| Outgoing::of(&Err::<R, _>(error)));
            // SAFETY: `reply` gets the context that came with it, and a message that outlives it.
            unsafe { reply(context, &mut answer.as_raw(&[])) }
        }
        unsafe extern "C" fn retain<F>(state: *const c_void) {
            // SAFETY: the caller holds a reference to the `Arc<F>` made below.
            unsafe { Arc::increment_strong_count(state.cast::<F>()) }
        }
        unsafe extern "C" fn release<F>(state: *const c_void) {
            // SAFETY: the caller gives up its reference to the `Arc<F>` made below.
            let function = unsafe { Arc::from_raw(state.cast::<F>()) };
            // A panic must not cross the boundary, and there is nobody to tell.
            let _ = guard::in_plugin(|| {
                drop(function);
                Ok(())
            });
        }
        let state = Arc::into_raw(Arc::new(function)).cast();
        Self::from_raw(RawFunc { state, call: call::<A, R, F>, retain: retain::<F>, release: release::<F> })
    }

    pub fn from_raw(raw: RawFunc) -> Self {
        Self(raw, PhantomData)
    }

    pub fn into_raw(self) -> RawFunc {
        self.0
    }

    pub fn call(&self, arguments: A) -> Result<R> {
        self.call_with(arguments, &[])
    }

    pub fn call_with(&self, arguments: A, payload: &[u8]) -> Result<R> {
        unsafe extern "C" fn reply<R: Wire>(context: *mut c_void, answer: *mut RawMessage) {
            // SAFETY: `context` is the `result` below, whose call has not returned, and the answer is for this reply.
            let (result, mut answer) =
                unsafe { (&mut *context.cast::<Option<Result<R>>>(), Incoming::from_raw(answer)) };
            *result = Some(guard::in_plugin(|| Result::<R>::take(&mut answer)?));
        }
        let (mut message, mut result) = (Outgoing::of(&arguments), None::<Result<R>>);
        // SAFETY: `self` holds a reference to the function, and the message and `result` outlive the call.
        unsafe { (self.0.call)(self.0.state, &mut message.as_raw(payload), (&raw mut result).cast(), reply::<R>) };
        result.ok_or_else(garbled)?
    }
}

impl<A, R> Clone for Func<A, R> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<A: Wire, R: Wire> Wire for Func<A, R> {
    fn put(&self, message: &mut Outgoing) {
        message.funcs.push(self.0.clone());
    }

    fn take(message: &mut Incoming<'_>) -> Result<Self> {
        message.funcs.split_off_first().cloned().map(Self::from_raw).ok_or_else(garbled)
    }
}

/// Loads a plugin for good, and gives its entry.
pub fn open(path: &Path) -> Result<RawFunc> {
    // SAFETY: loading runs the library's own code, which the user has asked for by naming it.
    let library = unsafe { libloading::Library::new(path) }.map_err(|error| {
        let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
        Error::invalid(format!("this is not a shared library that can be loaded: {cause}"))
    })?;
    // Its code must outlive every function and array that it hands out.
    let library = std::mem::ManuallyDrop::new(library);
    let missing = |symbol| {
        Error::invalid(format!("this library has no symbol {symbol}: a plugin must call hivelet_serde::export_plugin!"))
    };
    // SAFETY: every version of the interface gives this symbol this type.
    let version = unsafe { library.get::<extern "C" fn() -> u32>("hivelet_plugin_version") };
    let version = version.map_err(|_| missing("hivelet_plugin_version"))?();
    if version != INTERFACE_VERSION {
        return Err(Error::invalid(format!(
            "the plugin was built for version {version} of the plugin interface, and this hivelet has version \
             {INTERFACE_VERSION}; build it again with hivelet-serde {}",
            env!("CARGO_PKG_VERSION")
        )));
    }
    // SAFETY: this version of the interface gives the symbol this type.
    let entry = unsafe { library.get::<extern "C" fn() -> RawFunc>("hivelet_plugin") };
    Ok(entry.map_err(|_| missing("hivelet_plugin"))?())
}
