all: app libapp.so

libapp.so: app.c
	$(CC) $(CFLAGS) $(LDFLAGS) -fPIC -shared $< -o $@

install: all
	install -D libapp.so $(DESTDIR)/usr/lib/app/libapp.so
	install -D app $(DESTDIR)/usr/bin/app
	install -d $(DESTDIR)/usr/share/pkgconfig
	echo 'Cflags: $(CC) $(filter-out -ffile-prefix-map=%,$(CFLAGS)) $(LDFLAGS)' \
		>$(DESTDIR)/usr/share/pkgconfig/app.pc
