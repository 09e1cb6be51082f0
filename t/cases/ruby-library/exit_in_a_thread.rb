# `exit` in a thread is raised again in the main one.
begin
  Thread.new { exit 3 }
  sleep
rescue SystemExit => request
  p request.status
end
p Thread.new { Thread.exit }.value
