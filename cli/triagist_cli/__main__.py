from triagist_cli.main import main

main(prog_name="triagist")
