//! Assembles a 1-D Poisson matrix, multiplies, solves, and handles an error. It needs no cargo:
//!     rustc --edition 2021 --crate-type rlib PREFIX/share/sparsa/sparsa_sys.rs
//!     rustc --edition 2021 solve.rs --extern sparsa_sys=libsparsa_sys.rlib -L PREFIX/lib

mod safe;

use safe::{Csr, Solver};

const N: i64 = 5;

fn print(name: &str, vector: &[f64]) {
    let elements: Vec<_> = vector.iter().map(|value| format!("{value:.6}")).collect();
    println!("{name} = {}", elements.join(" "));
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut entries: Vec<_> = (0..N).map(|i| (i, i, 2.0)).collect();
    for i in 1..N {
        entries.extend([(i, i - 1, -1.0), (i - 1, i, -1.0)]);
    }
    let a = Csr::from_triplets(N as usize, N as usize, &entries)?;

    let b = a.multiply(&[1.0, 2.0, 3.0, 4.0, 5.0])?;
    print("b", &b);

    let mut solver = Solver::new(&a, &[("device", "auto"), ("rtol", "1e-10")])?;
    let solution = solver.solve(&b)?;
    println!("{}\ndevice = {}", solution.message, solution.device);
    print("x", &solution.x);

    // A right-hand side that is too short.
    if let Err(error) = solver.solve(&b[1..]) {
        println!("{error}");
    }
    Ok(())
}
