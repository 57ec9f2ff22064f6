fn main() -> std::process::ExitCode {
    tenure::run(std::env::args_os())
}
