fn main() -> std::process::ExitCode {
    jeff::sys::crash::report_panics();
    jeff::cli::jeff(std::env::args_os()).into()
}
