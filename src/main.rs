fn main() -> std::process::ExitCode {
    handrail::run()
}
