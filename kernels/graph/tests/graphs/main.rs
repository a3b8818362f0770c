//! Graphs with results worked out by hand, run on every instruction set. The TOSA suite under
//! `conformance` covers the operators themselves.

mod convolutions;
mod fusions;
mod images;
mod inspection;
mod known_faults;
mod limits;
mod module;
mod overflow;
mod refusals;
mod running;
mod shapes;
mod windows;
