fn main() -> std::process::ExitCode {
    jeff::cli::cook::main(std::env::args_os()).into()
}
