fn main() -> std::process::ExitCode {
    throng::internal::main()
}
