from wayfinder.cli.main import main

main()
