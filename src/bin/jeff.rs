fn main() -> std::process::ExitCode {
    jeff::cli::jeff()
}
