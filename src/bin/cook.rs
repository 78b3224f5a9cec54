fn main() -> std::process::ExitCode {
    jeff::sys::crash::report_panics();
    jeff::cli::cook::main(std::env::args_os()).into()
}
