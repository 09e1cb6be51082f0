limited() { $RUBY --time-limit 0.2 "$@" 2>&1; echo "status $?"; }
limited -e 'begin; loop { }; rescue Exception; puts "caught"; ensure puts "ensured"; end'
limited -e 'nil while true'
limited -e 'def spin(n) = n < 2 ? n : spin(n - 1) + spin(n - 2); spin 99'
limited -e '(1..).each { }'
limited -e 'at_exit { puts "cleaning up" }; sleep'
