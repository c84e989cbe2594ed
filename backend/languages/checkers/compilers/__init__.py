"""The compilers that build Go, Rust, Java, C and C++."""
