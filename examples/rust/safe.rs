//! A safe wrapper for a little of sparsa. Its handles free themselves, and failures are `Err`s.

use sparsa_sys::*;
use std::ffi::{CStr, CString};
use std::os::raw::c_char;
use std::ptr::{null, null_mut};

#[derive(Debug)]
pub struct Error {
    pub status: sparsa_status,
    pub message: String,
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "error {}: {}", self.status, self.message)
    }
}

impl std::error::Error for Error {}

pub type Result<T> = std::result::Result<T, Error>;

/// `start` must point to text that ends with a NUL.
unsafe fn text(start: *const c_char) -> String {
    CStr::from_ptr(start).to_string_lossy().into_owned()
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| Error {
        status: SPARSA_VALUE_ERROR,
        message: error.to_string(),
    })
}

fn check(status: sparsa_status) -> Result<()> {
    if status == SPARSA_OK {
        return Ok(());
    }
    let message = unsafe { text(sparsa_error_message()) };
    Err(Error { status, message })
}

type Free<T> = unsafe extern "C" fn(*mut T) -> sparsa_status;

struct Handle<T>(*mut T, Free<T>);

impl<T> Handle<T> {
    fn new(free: Free<T>, create: impl FnOnce(&mut *mut T) -> sparsa_status) -> Result<Self> {
        let mut pointer = null_mut();
        check(create(&mut pointer))?;
        Ok(Self(pointer, free))
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        unsafe { (self.1)(self.0) };
    }
}

/// The library writes only to outputs, whose `data` must come from a mutable borrow.
fn view<T>(data: *const T, length: usize, dtype: sparsa_dtype) -> sparsa_view {
    sparsa_view {
        data: data as *mut _,
        dtype,
        device: SPARSA_CPU,
        rows: length as i64,
        cols: 1,
        row_stride: 1,
        col_stride: 1,
        ..Default::default()
    }
}

pub struct Csr {
    handle: Handle<sparsa_csr>,
    rows: usize,
}

impl Csr {
    /// From (row, column, value), counting from 0. Duplicates are summed.
    pub fn from_triplets(rows: usize, cols: usize, entries: &[(i64, i64, f64)]) -> Result<Self> {
        let (i, j): (Vec<_>, Vec<_>) = entries.iter().map(|entry| (entry.0, entry.1)).unzip();
        let values: Vec<_> = entries.iter().map(|entry| entry.2).collect();
        let i = view(i.as_ptr(), i.len(), SPARSA_INT64);
        let j = view(j.as_ptr(), j.len(), SPARSA_INT64);
        let values = view(values.as_ptr(), values.len(), SPARSA_FLOAT64);
        let triplets = Handle::new(sparsa_coo_free, |result| unsafe {
            sparsa_coo_create(rows as i64, cols as i64, &values, &i, &j, 0, result)
        })?;
        let handle = Handle::new(sparsa_csr_free, |result| unsafe {
            sparsa_csr_from_coo(triplets.0, result)
        })?;
        Ok(Self { handle, rows })
    }

    pub fn multiply(&self, x: &[f64]) -> Result<Vec<f64>> {
        let mut product = vec![0.0; self.rows];
        let x = view(x.as_ptr(), x.len(), SPARSA_FLOAT64);
        let y = view(product.as_mut_ptr(), self.rows, SPARSA_FLOAT64);
        let zero = sparsa_scalar::default();
        let one = sparsa_scalar { real: 1.0, ..zero };
        let a = self.handle.0;
        check(unsafe {
            sparsa_csr_spmv(one, a, &x, zero, &y, SPARSA_OP_NONE, SPARSA_ALGORITHM_AUTO)
        })?;
        Ok(product)
    }
}

pub struct Solution {
    pub x: Vec<f64>,
    pub message: String,
    pub device: String,
}

/// It does not borrow the matrix, which may be dropped first.
pub struct Solver(Handle<sparsa_solver>);

impl Solver {
    pub fn new(a: &Csr, settings: &[(&str, &str)]) -> Result<Self> {
        let options = Handle::new(sparsa_solver_options_free, |result| unsafe {
            sparsa_solver_options_create(result)
        })?;
        for (name, value) in settings {
            let (name, value) = (c_string(name)?, c_string(value)?);
            check(unsafe { sparsa_solver_options_set(options.0, name.as_ptr(), value.as_ptr()) })?;
        }
        Handle::new(sparsa_solver_free, |result| unsafe {
            sparsa_solver_create(a.handle.0, options.0, result)
        })
        .map(Self)
    }

    pub fn solve(&mut self, b: &[f64]) -> Result<Solution> {
        let mut x = vec![0.0; b.len()];
        let input = view(b.as_ptr(), b.len(), SPARSA_FLOAT64);
        let output = view(x.as_mut_ptr(), b.len(), SPARSA_FLOAT64);
        let mut report = sparsa_report::default();
        check(unsafe { sparsa_solver_solve(self.0 .0, &input, &output, null(), &mut report) })?;
        Ok(Solution {
            x,
            message: unsafe { text(report.message.as_ptr()) },
            device: unsafe { text(report.device.as_ptr()) },
        })
    }
}
