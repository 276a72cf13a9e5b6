from bob.cli import main

main()
