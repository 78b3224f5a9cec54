fn main() -> std::process::ExitCode {
    jeff::cli::jeff(std::env::args_os()).into()
}
